export const composerIntents = [] as const;

export type ComposerSlices = object;
