import type { AuthMethod, ProtocolVersion, SessionSetup } from "../core/agent.ts";
import type { Content } from "../core/content.ts";
import { REFUSED_BY_RULES } from "../core/sandbox/refusal.ts";
import {
  type AnswerQuirk,
  claudeAnswer,
  codexAnswer,
  geminiAnswer,
  openCodeAnswer,
  qwenAnswer,
} from "./answer-quirks.ts";
import { claudeSdkUpdate, claudeWakes, codexGoal, type GoalQuirk } from "./goal-quirks.ts";
import { trustCodexHook } from "./hook-quirks.ts";
import { type Fields, fields, list, number, text } from "./json.ts";
import { claudePlans, codexPlans, geminiPlans, type PlanQuirk } from "./plan-quirks.ts";
import type { ShellCommand } from "./read/command.ts";
import { readError } from "./read/errors.ts";
import { claudeSteering, codexSteering, type SteeringQuirk } from "./steering-quirks.ts";
import {
  claudeTrouble,
  codexTrouble,
  geminiTrouble,
  opencodeTrouble,
  qwenTrouble,
  saysKeyIsRefused,
  type TroubleQuirk,
} from "./trouble-quirks.ts";
import {
  claudeUsage,
  opencodeTokens,
  qwenTokens,
  qwenUsage,
  type TokenCount,
  type UsageQuirk,
} from "./usage-quirks.ts";
import { linkAsText, mediaBesideResources } from "./write.ts";

/** What one agent does in a way of its own. An agent that is not listed gets none of it. */
export interface Quirks {
  /** The mode in which it asks before it edits, and those in which it edits nothing. All others edit unasked. */
  modes?: { asks: string; neverEdit: string[] };
  answer?: AnswerQuirk;
  trouble?: TroubleQuirk;
  plans?: PlanQuirk;
  steering?: SteeringQuirk;
  goal?: GoalQuirk;
  trustHook?: typeof trustCodexHook;
  /** For the `_meta` of a request that opens a session. */
  sessionMeta?(setup: SessionSetup, version: ProtocolVersion): Fields;
  /** Answer `fs/read_text_file` for a missing file with no text, not with an error. */
  missingFileIsEmpty?: boolean;
  /** The only types of embedded binary resource that it reads, though it advertises all. */
  binaryTypes?: string[];
  /** It advertises images and more, but passes them on only to a model that it knows to take them. */
  mediaDependsOnModel?: boolean;
  /** Spells a prompt so that all of it reaches the model. */
  prompt?(blocks: Content[]): Content[];
  /** Requests of its own that it sends to every client, and does well without. */
  optionalRequests?: string[];
  /** Whether an error means "sign in", though its code is not the protocol's for that. */
  meansSignIn?(code: unknown, message: string): boolean;
  /** `session/fork` takes the id of the message with which the copy ends, in `_meta`. */
  forksAtMessage?: boolean;
  authMethods?(methods: AuthMethod[]): AuthMethod[];
  /** Finds the shell command of a tool call that has none in its raw input. */
  command?(call: Fields): ShellCommand | undefined;
  /** Whether a call that this update completes may have failed all the same. */
  mayHaveFailed?(call: Fields): boolean;
  /** Turns an update into the one that the protocol has for it, or into undefined to drop it. */
  rewrite?(update: Fields, inTurn: boolean): Fields | undefined;
  /** Turns a private notification into the one that the protocol has for it. */
  notification?(method: string, params: Fields): { method: string; params: Fields } | undefined;
  extra?: UsageQuirk;
  countTokens?(): TokenCount;
}

const CLAUDE_RAW_MESSAGES = [
  { type: "user", origin: "human" },
  { type: "system", subtype: "session_state_changed" },
  // An error of the model's provider has this subtype too.
  { type: "result", subtype: "success" },
];

function claude(): Quirks {
  return {
    // It starts in `auto`, where it edits without asking.
    modes: { asks: "default", neverEdit: ["plan", "dontAsk"] },
    answer: claudeAnswer,
    trouble: claudeTrouble,
    plans: claudePlans(),
    steering: claudeSteering(),
    goal: claudeWakes(),
    sessionMeta: (setup, version) => ({
      claudeCode: {
        ...(version === 1 && { emitRawSDKMessages: CLAUDE_RAW_MESSAGES }),
        options: claudeOptions(setup),
      },
    }),
    forksAtMessage: true,
    extra: claudeUsage(),
    // It skips any other binary resource without a word.
    binaryTypes: ["application/pdf"],
    rewrite(update) {
      // It adds this to the title of each copy, also of one that only serves a rewind.
      if (update.sessionUpdate === "session_info_update")
        return { ...update, title: text(update.title)?.replace(/( \(fork\))+$/, "") };
      // A replay has its note of a stopped turn as if the person had typed it.
      const said = update.sessionUpdate === "user_message_chunk" ? text(fields(update.content).text) : undefined;
      if (/^\[Request interrupted by user[\w ]*\]$/.test(said ?? ""))
        return { sessionUpdate: "notice", title: "Stopped." };
      // It passes on the tags in which its model is told of a tool's error.
      if (update.status === "failed") return withoutErrorTags(update);
      // A subagent's report begins with a note that is meant for the model.
      if (update.sessionUpdate !== "session_message" || !Array.isArray(update.content)) return update;
      const note = /^<tools-used-before-summary>[^<]*<\/tools-used-before-summary>\s*/;
      const content = list(update.content, (block) => ({ ...block, text: text(block.text)?.replace(note, "") }));
      return { ...update, content };
    },
    notification: (method, { authStatus, sessionId, message }) => {
      const update = method === "_claude/sdkMessage" && claudeSdkUpdate(fields(message));
      if (update) return { method: "session/update", params: { sessionId, update } };
      // It names its account in a notification that predates the protocol's.
      if (method !== "_auth/status_update") return undefined;
      const { kind, label } = fields(authStatus);
      return { method: "auth/status_update", params: { accounts: kind === "none" ? [] : [{ label }] } };
    },
  };
}

function withoutErrorTags(update: Fields): Fields {
  return JSON.parse(JSON.stringify(update), (key, value) =>
    (key === "text" || key === "rawOutput") && typeof value === "string"
      ? value.replace(/<\/?tool_use_error>/g, "")
      : value,
  );
}

const CLAUDE_ACTS = ["Bash", "PowerShell", "Monitor", "Edit", "Write", "NotebookEdit"];

/** The options of Claude's SDK that hold it to what the person has allowed. */
function claudeOptions({ refusedMcpServers = [], ignoresWorkspace, onlyReads, isConfined }: SessionSetup): Fields {
  const { deny = [], ask = [] } = ignoresWorkspace?.restrictions ?? {};
  // An ask rule outweighs the allow rules in its settings.
  const permissions = { deny, ask: onlyReads || isConfined ? [...ask, ...CLAUDE_ACTS] : ask };
  const settings = {
    // Otherwise a check of its vendor's approves commands in plan mode, and neither the person nor a rule sees them.
    useAutoModeDuringPlan: false,
    // It reads `.mcp.json` by itself, and starts what that names unasked.
    ...(refusedMcpServers.length > 0 && { disabledMcpjsonServers: refusedMcpServers }),
    ...(deny.length + permissions.ask.length > 0 && { permissions }),
    ...(isConfined && { sandbox: { enabled: false } }),
  };
  return { settings, ...(ignoresWorkspace && { settingSources: ["user"] }) };
}

function codex(): Quirks {
  return {
    // Despite its name, `read-only` edits after asking.
    modes: { asks: "read-only", neverEdit: [] },
    answer: codexAnswer,
    trouble: codexTrouble(),
    plans: codexPlans(),
    steering: codexSteering(),
    goal: codexGoal(),
    trustHook: trustCodexHook,
    forksAtMessage: true,
    // It gives the model a binary resource as base64 text.
    binaryTypes: [],
    rewrite(update) {
      if (update.sessionUpdate === "notice" && text(update.description)?.startsWith(REFUSED_BY_RULES)) return undefined;
      // A command that only reads streams its output like any other, but names no terminal to show it in.
      const { exit_code } = fields(update.rawOutput);
      if (exit_code !== undefined && update.sessionUpdate === "tool_call_update" && !update.content) {
        const terminalId = update.toolCallId;
        const _meta = { ...fields(update._meta), terminal_exit: { terminal_id: terminalId, exit_code } };
        return { ...update, content: [{ type: "terminal", terminalId }], rawOutput: undefined, _meta };
      }
      // It passes on the body of a model's error as a message. Unlike the model's own words, that has no id.
      const said = text(fields(update.content).text) ?? "";
      if (update.sessionUpdate !== "agent_message_chunk" || update.messageId || !said.startsWith('{"error":'))
        return update;
      return { sessionUpdate: "notice", severity: "error", title: readError({ message: said }).message };
    },
  };
}

function gemini(): Quirks {
  return {
    modes: { asks: "default", neverEdit: ["plan"] },
    answer: geminiAnswer,
    plans: geminiPlans(),
    // It reads a file before it creates it, and gives up on -32002.
    missingFileIsEmpty: true,
    trouble: geminiTrouble,
    // It passes on the HTTP status of the model's API as the error code. With no key, it tries Google Cloud's.
    meansSignIn: (code, message) => code === 401 || message.startsWith("Could not load the default credentials"),
    // It passes on any type as it is, also one that its models do not read.
    binaryTypes: ["application/pdf", "video/mp4"],
    // It does not decode a link's address, and it drops images and audio that stand beside a link or a resource.
    prompt: (blocks) => mediaBesideResources(blocks.map(linkAsText)),
    // A shell call has no raw input: the title is the command, and the folder is in a line of its content.
    command(call) {
      if (!text(call.toolCallId)?.startsWith("run_shell_command")) return undefined;
      const [note = ""] = list(call.status === "pending" ? call.content : [], ({ content }) =>
        text(fields(content).text),
      );
      return { command: text(call.title), cwd: /^\[(?:current working directory|in) (.+?)\](?: |$)/.exec(note)?.[1] };
    },
    // It gives no exit code for a command that printed something.
    mayHaveFailed: (call) => text(call.toolCallId)?.startsWith("run_shell_command") === true,
    rewrite(update, inTurn) {
      const said = text(fields(update.content).text) ?? "";
      // A replay has the context and the tool results that it gave its model as if the person had typed them.
      const isForModel = /^<session_context>|^(?:\[Function Response: [^\]]+\])+$/.test(said);
      if (update.sessionUpdate === "user_message_chunk" && isForModel) return undefined;
      // It calls every command completed, and says that one failed only in place of an output.
      const [output] = list(update.content, ({ content }) => text(fields(content).text));
      const hasFailed = /^Command (?:exited with code: \d+|terminated by signal: \w+)$/.test(output ?? "");
      if (hasFailed && update.status === "completed") return { ...update, status: "failed" };
      if (update.sessionUpdate !== "agent_message_chunk") return update;
      // A replay also names each call in the text before it.
      const words = inTurn ? said : said.replace(/\[Function Call: [\w.-]+\]/g, "");
      if (words !== said) return { ...update, content: { type: "text", text: words } };
      // It reports a change of mode as message text.
      const mode = /^\[MODE_UPDATE\] (\S+)$/.exec(said);
      return mode ? { sessionUpdate: "current_mode_update", currentModeId: mode[1] } : update;
    },
  };
}

function opencode(): Quirks {
  // After a resource of any other type, every prompt of the session fails.
  return {
    binaryTypes: ["application/pdf"],
    mediaDependsOnModel: true,
    trouble: opencodeTrouble,
    meansSignIn: saysKeyIsRefused,
    answer: openCodeAnswer,
    countTokens: opencodeTokens,
    // It sends this also where it is not offered, and writes the file itself anyway.
    optionalRequests: ["fs/write_text_file"],
    rewrite(update) {
      // It has the text of a write only in the raw input, unless it asks.
      const { filePath: path, content: newText } = fields(update.rawInput);
      const writes = update.kind === "edit" && update.status === "in_progress" && typeof newText === "string";
      if (writes && text(path) && !update.content) return { ...update, content: [{ type: "diff", path, newText }] };
      // It reports a command as completed whatever its exit code.
      const hasFailed = update.status === "completed" && number(fields(fields(update.rawOutput).metadata).exit);
      return hasFailed ? { ...update, status: "failed" } : update;
    },
  };
}

function qwen(): Quirks {
  return {
    // It starts in `auto`, where a model decides what to ask.
    modes: { asks: "default", neverEdit: ["plan"] },
    answer: qwenAnswer,
    binaryTypes: ["application/pdf"],
    mediaDependsOnModel: true,
    // It drops a link to a folder, to an ignored file, or whose address has an escape, without a word.
    prompt: (blocks) => blocks.map(linkAsText),
    trouble: qwenTrouble,
    meansSignIn: saysKeyIsRefused,
    optionalRequests: ["craft/drainMidTurnQueue"],
    // Its one method needs a key in the environment, or its own dialog, which does not open in ACP mode.
    authMethods: (methods) =>
      methods.flatMap((method): AuthMethod[] => {
        if (method.type !== "terminal") return [method];
        const inTerminal = { ...method, omitArgs: ["--acp", "--experimental-acp"] };
        if (method.id !== "openai") return [inTerminal];
        return [
          { id: method.id, name: method.name, type: "key", variables: ["OPENAI_API_KEY"] },
          { ...inTerminal, id: "openai-terminal", name: "Set up in a terminal", description: undefined },
        ];
      }),
    // It reports a change of mode in a notification of its own.
    notification: (method, { sessionId, currentModeId }) =>
      method === "qwen/notify/session/mode-update"
        ? {
            method: "session/update",
            params: { sessionId, update: { sessionUpdate: "current_mode_update", currentModeId } },
          }
        : undefined,
    extra: qwenUsage,
    countTokens: qwenTokens,
  };
}

/** By the name that the agent gives in `initialize`, without its npm scope. */
const KNOWN = new Map<string, () => Quirks>([
  ["claude-agent-acp", claude],
  ["claude-code-acp", claude],
  ["codex-acp", codex],
  ["gemini-cli", gemini],
  ["OpenCode", opencode],
  ["qwen-code", qwen],
]);

/** Without this, Codex drops what a command prints once the next turn has begun. Claude reads more into it. */
export function capabilitiesFor(known: string | undefined): Fields {
  return known === "codex-acp" ? { terminal_output_delta: true } : {};
}

export function quirksOf(agentName = ""): Quirks {
  return KNOWN.get(agentName.replace(/^@[^/]*\//, ""))?.() ?? {};
}
