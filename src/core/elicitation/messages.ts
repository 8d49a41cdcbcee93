export const elicitationIntents = [] as const;

export type ElicitationSlices = object;
