import { fileURLToPath } from "node:url";
import type { Command, Part, ToolResult, Turn } from "../agent.ts";
import { textOf } from "../content.ts";
import { codeBlock, codeSpan } from "./markdown.ts";

export interface OfflineCommand extends Command {
  hint: string;
  /** Returns the answer in Markdown, or undefined if the arguments do not fit the hint. */
  run(args: string, turn: Turn): Promise<string | undefined>;
}

const WORD = /"((?:[^"\\]|\\.)*)"(?!\S)|'([^']*)'(?!\S)|\S+/gs;
const ESCAPES: Record<string, string> = { n: "\n", t: "\t", '"': '"', "\\": "\\" };

const unquoted = (text: string): string => /^"([^"]*)"$|^'([^']*)'$/.exec(text)?.[0].slice(1, -1) ?? text;

/** Double quotes know `\n`, `\t`, `\"` and `\\`. Single quotes take their text as it is. */
const valueOfWord = ([word, double, single]: RegExpMatchArray): string =>
  double?.replace(/\\([nt"\\])/g, (_, letter: string) => ESCAPES[letter] ?? letter) ?? single ?? word;

function attachedFile(prompt: readonly Part[]): string | undefined {
  const uri = prompt.map((part) => ("uri" in part ? part.uri : undefined)).find((uri) => uri?.startsWith("file:"));
  return uri ? fileURLToPath(uri) : undefined;
}

/** The result is in the call's card, so the answer only says how it went. */
const outcome = (result: ToolResult, done: string): string => (result.failed ? "That did not succeed." : done);

async function callMcpTool(args: string, turn: Turn): Promise<string> {
  const [, name = "", json = ""] = /^(\S*)\s*(.*)$/s.exec(args) ?? [];
  const tools = turn.tools.filter(({ kind }) => kind === "other").map((tool) => tool.name);
  const matches = tools.includes(name) ? [name] : tools.filter((tool) => tool.endsWith(`__${name}`));
  if (tools.length === 0) {
    return turn.session.mode === "ask"
      ? "Ask mode calls no MCP tools. Switch to Code."
      : "This session has no MCP tools.";
  }
  if (!matches[0] || matches.length > 1) return `Name one of these tools: ${tools.map(codeSpan).join(", ")}.`;
  let input: unknown;
  try {
    input = JSON.parse(json || "{}");
  } catch {
    input = undefined;
  }
  if (typeof input !== "object" || !input || Array.isArray(input)) {
    return 'The arguments must be a JSON object, such as `{"name": "value"}`.';
  }
  const result = await turn.callTool(matches[0], input);
  return outcome(result, `${codeSpan(matches[0])} answered:\n\n${codeBlock(textOf(result.parts))}`);
}

export const OFFLINE_COMMANDS: readonly OfflineCommand[] = [
  {
    name: "read",
    description: "Show a file",
    hint: "PATH",
    async run(args, turn) {
      const path = (/^(@|$)/.test(args) && attachedFile(turn.prompt)) || unquoted(args);
      if (!path) return undefined;
      const result = await turn.callTool("read", { path });
      return outcome(result, codeBlock(textOf(result.parts), /\.(\w+)$/.exec(path)?.[1]));
    },
  },
  {
    name: "search",
    description: "Find text in the workspace",
    hint: "TEXT",
    async run(args, turn) {
      if (!args) return undefined;
      const result = await turn.callTool("search", { text: unquoted(args) });
      return outcome(result, result.locations?.length ? codeBlock(textOf(result.parts)) : "No file holds that text.");
    },
  },
  {
    name: "replace",
    description: "Replace text in a file; quote what has spaces",
    hint: "PATH OLD NEW",
    async run(args, turn) {
      const [first, ...rest] = args.matchAll(WORD);
      if (!first || rest.length !== 2) return undefined;
      // A path takes no escapes, since on Windows it is full of backslashes.
      const path = unquoted(first[0]);
      const [oldText, newText] = rest.map(valueOfWord);
      const result = await turn.callTool("edit", { path, oldText, newText });
      return outcome(result, `${oldText ? "Replaced the text in" : "Created"} ${codeSpan(path)}.`);
    },
  },
  {
    name: "run",
    description: "Run a shell command",
    hint: "COMMAND",
    run: async (command, turn) =>
      command ? outcome(await turn.callTool("run", { command }), "The command succeeded.") : undefined,
  },
  { name: "mcp", description: "Call a tool of an MCP server", hint: "TOOL JSON", run: callMcpTool },
];
