export const editIntents = [] as const;

export type EditSlices = object;
