export const transcriptIntents = [] as const;

export type TranscriptSlices = object;
