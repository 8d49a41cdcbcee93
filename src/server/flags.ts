import { parseArgs } from "node:util";
import { MODES } from "./agents/common.ts";
import { modelAgent, modelControls } from "./agents/model.ts";
import { offlineAgent } from "./agents/offline.ts";
import { OFFLINE_COMMANDS } from "./agents/offline-commands.ts";
import { parseModel } from "./agents/providers.ts";
import type { ServeOptions } from "./serve.ts";
import { fileStore } from "./stores/file.ts";
import { memoryStore } from "./stores/memory.ts";
import { VERSION } from "./version.ts";

const HELP = `Usage: acp-host-server [options]

Serves a coding agent over the Agent Client Protocol, on stdin and stdout.

  --store DIR             Keep sessions in DIR (default: in memory)
  --max-sessions N        Sessions that may be active at once (default: 16)
  --idle-timeout SECONDS  Close a session that is not used for this long (default: 1800)
  --model PROVIDER/NAME   Use a model of anthropic, gemini or openai (default: the offline agent)
  --context-size TOKENS   The model's context size, for the client's meter
  --version
  --help`;

const TEXT = { type: "string" } as const;
const SWITCH = { type: "boolean" } as const;

/** What to serve, or a text to print instead. Throws what is wrong with the arguments. */
export function readFlags(args: string[]): ServeOptions | string {
  const { values } = parseArgs({
    args,
    options: {
      store: TEXT,
      "max-sessions": TEXT,
      "idle-timeout": TEXT,
      model: TEXT,
      "context-size": TEXT,
      version: SWITCH,
      help: { ...SWITCH, short: "h" },
    },
  });
  if (values.help) return HELP;
  if (values.version) return VERSION;
  if (values.store === "") throw new Error("--store takes a folder.");

  function count(flag: "max-sessions" | "idle-timeout" | "context-size"): number | undefined {
    const text = values[flag];
    if (text === undefined) return undefined;
    if (!/^[1-9]\d{0,8}$/.test(text)) throw new Error(`--${flag} takes a whole number from 1 up, not "${text}".`);
    return Number(text);
  }
  const [maxSessions, idleSeconds, contextSize] = [count("max-sessions"), count("idle-timeout"), count("context-size")];
  const common = {
    name: "acp-host-server",
    version: VERSION,
    store: values.store ? fileStore(values.store) : memoryStore(),
    ...(maxSessions && { maxSessions }),
    ...(idleSeconds && { idleTimeoutMs: idleSeconds * 1000 }),
  };

  if (values.model === undefined) {
    const controls = { modes: MODES, commands: OFFLINE_COMMANDS };
    return { ...common, description: "Reference agent (offline)", agent: offlineAgent(), controls };
  }
  const choice = parseModel(values.model);
  const agent = modelAgent({ choice, contextSize });
  return { ...common, description: `Reference agent (${choice.name})`, agent, controls: modelControls(choice) };
}
