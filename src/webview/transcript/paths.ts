import { slice } from "../store.ts";

/** Leaves the session's folder out of the paths in a text. */
export function relativeToSession(text: string): string {
  const folder = slice("session").value?.cwd ?? "";
  if (folder.length < 2) return text;
  const prefix = folder + (folder.startsWith("/") ? "/" : "\\");
  return text.replaceAll(prefix, (found, at: number) => (/[\w.~/\\-]/.test(text[at - 1] ?? "") ? found : ""));
}
