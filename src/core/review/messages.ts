export const reviewIntents = [] as const;

export type ReviewSlices = object;
