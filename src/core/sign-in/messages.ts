export const signInIntents = [] as const;

export type SignInSlices = object;
