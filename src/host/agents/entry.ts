import { isObject } from "../../core/json.ts";

/** One entry of `acpHost.agents`, with its variables not yet expanded. */
export interface AgentEntry {
  name?: string;
  /** The program to start. Without it, `registry` or `model` says what to start. */
  command?: string;
  /** The id of an agent that Add Agent… installed. */
  registry?: string;
  /** `PROVIDER/NAME`, for the reference agent with a model. */
  model?: string;
  /** The id of the user's agent of which this is another account. */
  accountOf?: string;
  args?: string[];
  env?: Record<string, string>;
  protocol?: 1 | 2;
}

const isText = (value: unknown): value is string => typeof value === "string" && !value.includes("\0");
const nonEmptyText = (value: unknown): string | undefined =>
  isText(value) && value.trim() ? undefined : "must be a string that is not empty";

/** For each key of an entry, what is wrong with a value, if anything. */
const CHECKS: Record<keyof AgentEntry, (value: unknown) => string | undefined> = {
  name: nonEmptyText,
  command: (value) => (Array.isArray(value) ? 'must be one string, with its arguments in "args"' : nonEmptyText(value)),
  registry: nonEmptyText,
  accountOf: nonEmptyText,
  model: (value) => (isText(value) && /^[^/]+\/./.test(value) ? undefined : 'must look like "PROVIDER/NAME"'),
  args: (value) => (Array.isArray(value) && value.every(isText) ? undefined : 'must be a list of strings: ["--acp"]'),
  env: (value) => {
    if (!isObject(value)) return 'must be an object: {"NAME": "value"}';
    const wrong = Object.keys(value).find((name) => !isText(value[name]));
    return wrong === undefined ? undefined : `must give ${wrong} a string, in quotes`;
  },
  protocol: (value) => (value === 1 || value === 2 ? undefined : "must be 1 or 2"),
};

/** Says what is wrong with an entry, or nothing if it is an `AgentEntry`. Never quotes a value, which may be a key. */
export function findMistake(entry: unknown): string | undefined {
  if (!isObject(entry)) return 'it must be an object: {"command": "my-agent"}';
  for (const [key, value] of Object.entries(entry)) {
    if (!Object.hasOwn(CHECKS, key)) return `"${key}" is not one of ${Object.keys(CHECKS).join(", ")}`;
    const mistake = CHECKS[key as keyof AgentEntry](value);
    if (mistake) return `"${key}" ${mistake}`;
  }
  const starts = ["command", "registry", "model", "accountOf"].filter((key) => key in entry);
  if (starts.length === 0) return '"command" is missing';
  return starts.length > 1 ? `it has both "${starts[0]}" and "${starts[1]}", and can have only one` : undefined;
}
