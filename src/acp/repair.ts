import { type Fields, fields, text } from "./json.ts";

const INTERNAL_ERROR = -32603;

/**
 * Makes a frame into one that the SDK accepts without losing what it says, or returns undefined if it is no message.
 * Payloads are not repaired here: the readers in `read/` take them as they come.
 */
export function repair(frame: Fields): Fields | undefined {
  const { id, method } = frame;
  const hasId = typeof id === "string" || Number.isInteger(id);
  if (typeof method === "string") {
    // Some JSON-RPC libraries write `id: null` on a notification.
    if (id === null) return { jsonrpc: "2.0", method, params: frame.params };
    return hasId || id === undefined ? frame : undefined;
  }
  if (!hasId) return undefined;
  // Libraries also write both members with one of them null, or neither for a method that returns nothing.
  if (frame.error == null) return { jsonrpc: "2.0", id, result: frame.result ?? {} };
  const { code, message, data } = fields(frame.error);
  const error = {
    code: Number.isInteger(code) ? code : INTERNAL_ERROR,
    message: text(message) ?? text(frame.error) ?? JSON.stringify(frame.error),
    data,
  };
  return { jsonrpc: "2.0", id, error };
}
