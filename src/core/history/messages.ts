export const historyIntents = [] as const;

export type HistorySlices = object;
