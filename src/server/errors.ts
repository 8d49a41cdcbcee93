import { RequestError } from "@agentclientprotocol/sdk/unstable";

// The reason goes in `message`, because that is the one field that every client shows.

export const invalidParams = (reason: string): RequestError => new RequestError(-32602, reason);

/** The request is well formed, but cannot be served in the present state. */
export const refused = (reason: string): RequestError => new RequestError(-32600, reason);

export const unknownSession = (sessionId: string): RequestError =>
  new RequestError(-32002, "Resource not found: there is no session with this id.", { sessionId });

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

export const toRequestError = (error: unknown): RequestError =>
  error instanceof RequestError ? error : new RequestError(-32603, messageOf(error));
