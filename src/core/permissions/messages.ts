import * as z from "zod/mini";
import type { PermissionOption } from "../agent.ts";
import type { RequestDetails } from "./details.ts";

export const permissionIntents = [
  z.object({ type: z.literal("answerPermission"), key: z.int(), optionId: z.optional(z.string()) }),
  z.object({ type: z.literal("reviewPermission"), key: z.int() }),
  z.object({ type: z.literal("allowByRule"), key: z.int() }),
] as const;

export interface PermissionCard {
  /** Names the request together with these details, so an answer cannot approve details that came later. */
  key: number;
  details: RequestDetails;
  /** The details were cut short for the card. */
  shortened: boolean;
  options: PermissionOption[];
  /** Such as "Always allow `npm test` here". */
  ruleOffer?: string | undefined;
}

export interface PermissionSlices {
  /** The requests that wait for the person. */
  permissions: PermissionCard[];
}
