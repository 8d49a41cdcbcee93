import * as z from "zod/mini";
import { isObject } from "../json.ts";

// VS Code's schema lets a value be a number, and `null` unset it.
const values = z._default(z.record(z.string(), z.union([z.string(), z.number(), z.boolean(), z.null()])), {});

const server = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("stdio"),
    command: z.string().check(z.minLength(1)),
    args: z._default(z.array(z.string()), []),
    env: values,
    envFile: z.optional(z.string()),
    cwd: z.optional(z.string()),
  }),
  z.object({ type: z.enum(["http", "sse"]), url: z.string().check(z.minLength(1)), headers: values }),
]);

const input = z.object({
  id: z.string(),
  type: z._default(z.string(), "promptString"),
  description: z.optional(z.string()),
  default: z.optional(z.string()),
  password: z._default(z.boolean(), false),
  options: z._default(z.array(z.union([z.string(), z.object({ label: z.string(), value: z.string() })])), []),
});

const EXPECTED: Record<string, string> = {
  type: '"stdio", "http" or "sse"',
  command: "the program to start",
  args: "a list of strings",
  env: "an object of strings",
  headers: "an object of strings",
  options: "a list of strings",
  password: "true or false",
};

/** Fields that confine a server, or say how to sign in to it. ACP has no way to pass any of them to an agent. */
const RESTRICTIONS =
  /^(sandbox(Enabled)?|oauth\w*|auth\w*|headersHelper|tools|(in|ex)cludeTools|(allowed|enabled|disabled)_?Tools)$/i;
/** Fields that are read here, or that change nothing of what a server may do. */
const UNDERSTOOD =
  /^(type|command|args|env|envFile|cwd|url|headers|disabled|enabled|description|dev|gallery|version|source|remote|timeout|autoApprove|alwaysAllow|trust)$/;

/** A server as it is written, with its variables still in place. */
export type ServerEntry = z.infer<typeof server> & { name: string };
/** A value that the person is asked for, named by `${input:ID}`. */
export type McpInput = z.infer<typeof input>;

export interface McpConfig {
  servers: ServerEntry[];
  inputs: McpInput[];
  /** One sentence for each entry that could not be read. */
  problems: string[];
  /** One sentence for each server that is used without a field that we do not know. */
  ignored: string[];
}

/** Reads VS Code's format (`servers`) and the portable one (`mcpServers`). A wrong entry leaves the others working. */
export function readMcpConfig(json: unknown): McpConfig {
  const config: McpConfig = { servers: [], inputs: [], problems: [], ignored: [] };
  const entries = isObject(json) ? (json.servers ?? json.mcpServers ?? {}) : undefined;
  if (!isObject(json) || !isObject(entries)) {
    return { ...config, problems: ["The servers must be an object with one entry for each name."] };
  }
  for (const [name, entry] of Object.entries(entries)) {
    if (isObject(entry) && (entry.disabled === true || entry.enabled === false)) continue;
    const fields = Object.entries(isObject(entry) ? entry : {}).filter(([field]) => !UNDERSTOOD.test(field));
    const restrictions = fields.filter(([field, value]) => RESTRICTIONS.test(field) && restricts(field, value));
    if (restrictions.length > 0) {
      config.problems.push(
        `${name}: An agent cannot be made to honour its ${quoted(restrictions)}. Remove that to use the server without it.`,
      );
      continue;
    }
    const unknown = fields.filter(([field]) => !RESTRICTIONS.test(field));
    const parsed = server.safeParse(isObject(entry) ? { ...entry, type: transportOf(entry) } : entry);
    if (parsed.success) config.servers.push({ ...parsed.data, name });
    else config.problems.push(`${name}: ${describe(parsed.error)}`);
    if (parsed.success && unknown.length > 0)
      config.ignored.push(`${name}: It is used without its ${quoted(unknown)}.`);
  }
  for (const [index, entry] of (Array.isArray(json.inputs) ? json.inputs : []).entries()) {
    const parsed = input.safeParse(entry);
    if (parsed.success) config.inputs.push(parsed.data);
    else config.problems.push(`Input ${index + 1}: ${describe(parsed.error)}`);
  }
  return config;
}

const quoted = (fields: [string, unknown][]): string => fields.map(([field]) => JSON.stringify(field)).join(" and ");

/** An empty list of tools to allow restricts, and an empty list of tools to leave out does not. */
function restricts(field: string, value: unknown): boolean {
  const open = /^(exclude|disabled)/.test(field) ? ["[]"] : ['["*"]', '"*"'];
  return ![...open, "false", "null"].includes(JSON.stringify(value));
}

function transportOf(entry: Record<string, unknown>): unknown {
  if (entry.type === "streamable-http") return "http";
  if (entry.type === "local") return "stdio";
  return entry.type ?? ("url" in entry ? "http" : "stdio");
}

function describe({ issues }: z.core.$ZodError): string {
  const field = issues[0]?.path[0]?.toString();
  return field === undefined ? "It must be an object." : `"${field}" must be ${EXPECTED[field] ?? "a string"}.`;
}
