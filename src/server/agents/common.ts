import type { AgentEvent, Mode, Turn } from "../agent.ts";

const MAX_TITLE = 60;

export const MODES: readonly Mode[] = [
  { id: "code", name: "Code", description: "Edits files, runs commands and calls MCP tools, each after asking" },
  { id: "ask", name: "Ask", description: "Only lists, reads and searches", toolKinds: ["read", "search"] },
];

/** Names a session after the first line of its first prompt. */
export function* firstTitle({ session, prompt }: Turn): Iterable<AgentEvent> {
  const line = prompt.map((part) => part.type === "text" && /\S.*/.exec(part.text)?.[0].trim()).find(Boolean);
  if (session.title || !line) return;
  const characters = [...line.slice(0, 2 * MAX_TITLE + 1)];
  yield { type: "title", title: characters.length > MAX_TITLE ? `${characters.slice(0, MAX_TITLE).join("")}…` : line };
}
