import { basename } from "node:path";
import type { Agent, AgentEvent, Part, Turn } from "../agent.ts";
import { textOf } from "../content.ts";
import { workspaceTools } from "../tools/index.ts";
import { firstTitle } from "./common.ts";
import { codeSpan } from "./markdown.ts";
import { OFFLINE_COMMANDS } from "./offline-commands.ts";

const NAMES_SHOWN = 12;

const say = (text: string): AgentEvent => ({ type: "text", text });

function named(names: string[], noun: string): string[] {
  if (names.length === 0) return [];
  const shown = names.slice(0, NAMES_SHOWN).map(codeSpan).join(", ");
  const count = `${names.length} ${noun}${names.length === 1 ? "" : "s"}`;
  return [`- ${count}: ${shown}${names.length > NAMES_SHOWN ? ", …" : ""}`];
}

function describeAttachment(part: Part): string[] {
  if (part.type === "text") return [];
  const size = "bytes" in part ? `, ${part.bytes.length} bytes` : "";
  const name = part.type === "link" ? part.name : "uri" in part ? basename(part.uri) : part.mimeType;
  return [`${codeSpan(name)} (${part.type}${size})`];
}

/** ACP Host gives every agent an MCP server of this name. */
function* editorTools({ tools }: Turn, example: string | undefined): Iterable<AgentEvent> {
  const names = tools.flatMap(({ name }) => /^editor__(.+)/.exec(name)?.[1] ?? []);
  if (names.length === 0) return;
  yield say(`\n\nThe editor gives every agent these tools: ${names.map(codeSpan).join(", ")}.`);
  if (example && names.includes("diagnostics"))
    yield say(` Try ${codeSpan(`/mcp diagnostics ${JSON.stringify({ paths: [example] })}`)}.`);
}

async function* tour(turn: Turn): AsyncIterable<AgentEvent> {
  const listing = await turn.callTool("list", {});
  // After the call, since a client may fold away what is said before the last one.
  yield say("I am the offline agent. I have no model, so I cannot answer questions, but I can work on your files.\n\n");
  const names = textOf(listing.parts).match(/^(?!\[\d+ more ).+/gm) ?? [];
  const folders = names.filter((name) => name.endsWith("/"));
  const files = names.filter((name) => !name.endsWith("/"));
  const workspace = codeSpan(basename(turn.session.cwd) || turn.session.cwd);
  const contents = [...named(folders, "folder"), ...named(files, "file")].join("\n");
  if (listing.failed) yield say(`I could not list ${workspace}.\n\n`);
  else yield say(contents ? `The top of ${workspace} has:\n\n${contents}\n\n` : `${workspace} is empty.\n\n`);

  const attachments = turn.prompt.flatMap(describeAttachment);
  if (attachments.length > 0) yield say(`You attached ${attachments.join(", ")}.\n\n`);
  const commands = OFFLINE_COMMANDS.map(({ name, hint, description }) => `- \`/${name} ${hint}\`: ${description}`);
  yield say(`You can type:\n\n${commands.join("\n")}`);
  const example = files.find((name) => /^readme/i.test(name)) ?? files.find((name) => !name.startsWith("."));
  if (example) yield say(`\n\nTry ${codeSpan(`/read ${example}`)}.`);
  yield* editorTools(turn, files.find((name) => /\.([jt]sx?|json)$/.test(name)) ?? example);
  yield say("\n\nFor real answers, use an agent with a model. In VS Code, run **ACP Host: Add Agent…**.");
}

/** A client may put notes of its own before what the person typed, so any text part can be the command. */
function findCommand(prompt: readonly Part[]) {
  for (const part of prompt) {
    const [, name, args = ""] = (part.type === "text" && /^\s*\/(\S+)(.*)$/s.exec(part.text)) || [];
    const command = OFFLINE_COMMANDS.find((command) => command.name === name);
    if (command) return { command, args: args.trim() };
  }
  return undefined;
}

/** Needs no model, account or network: slash commands drive the real tools. */
export const offlineAgent = (): Agent => ({
  accepts: { images: true, audio: true, resources: true },
  tools: workspaceTools(),
  async *run(turn) {
    yield* firstTitle(turn);
    const found = findCommand(turn.prompt);
    if (!found) return yield* tour(turn);
    const { command, args } = found;
    yield say((await command.run(args, turn)) ?? `Type \`/${command.name} ${command.hint}\`. ${command.description}.`);
  },
});
