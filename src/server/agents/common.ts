import type { AgentEvent, Mode, Turn } from "../agent.ts";

const MAX_TITLE = 60;

export const MODES: readonly Mode[] = [
  { id: "code", name: "Code", description: "Edits files, runs commands and calls MCP tools, each after asking" },
  { id: "ask", name: "Ask", description: "Only lists, reads and searches", toolKinds: ["read", "search"] },
];

/** Names a session after the first line of its first prompt. */
export function* firstTitle({ session, prompt }: Turn): Iterable<AgentEvent> {
  const texts = prompt.flatMap((part) => (part.type === "text" && part.text.trim()) || []);
  // A client wraps its own notes in tags, and may put them before what the person typed.
  const typed = texts.find((text) => !/<\/[\w-]+>$/.test(text)) ?? texts[0];
  const line = typed?.split(/[\r\n]/, 1)[0];
  if (session.title || !line) return;
  const characters = [...line.slice(0, 2 * MAX_TITLE + 1)];
  yield { type: "title", title: characters.length > MAX_TITLE ? `${characters.slice(0, MAX_TITLE).join("")}…` : line };
}
