export const permissionIntents = [] as const;

export interface PermissionSlices {
  /** The requests that wait for the person. */
  permissions: { id: number }[];
}
