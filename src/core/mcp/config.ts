import { z } from "zod";

// VS Code's schema lets a value be a number, and `null` unset it.
const values = z.record(z.string(), z.union([z.string(), z.number(), z.boolean(), z.null()])).default({});

const stdioServer = z.object({
  type: z.literal("stdio"),
  command: z.string().min(1),
  args: z.array(z.string()).default([]),
  env: values,
  envFile: z.string().optional(),
  cwd: z.string().optional(),
});

const remoteServer = z.object({ type: z.enum(["http", "sse"]), url: z.string().min(1), headers: values });

const server = z.discriminatedUnion("type", [stdioServer, remoteServer]);

const input = z.object({
  id: z.string(),
  type: z.string().default("promptString"),
  description: z.string().optional(),
  default: z.string().optional(),
  password: z.boolean().default(false),
  options: z.array(z.union([z.string(), z.object({ label: z.string().optional(), value: z.string() })])).default([]),
});

/** A server as it is written, with its variables still in place. */
export type ServerEntry = z.infer<typeof server> & { name: string };
/** A value that the person is asked for, named by `${input:ID}`. */
export type McpInput = z.infer<typeof input>;

export interface McpConfig {
  servers: ServerEntry[];
  inputs: McpInput[];
  /** One sentence for each entry that could not be read. */
  problems: string[];
}

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Reads VS Code's format (`servers`) and the portable one (`mcpServers`). A wrong entry leaves the others working. */
export function readMcpConfig(json: unknown): McpConfig {
  const config: McpConfig = { servers: [], inputs: [], problems: [] };
  const entries = isObject(json) ? (json.servers ?? json.mcpServers ?? {}) : undefined;
  if (!isObject(json) || !isObject(entries)) {
    return { ...config, problems: ['"servers" must be an object with one entry for each server.'] };
  }
  for (const [name, entry] of Object.entries(entries)) {
    if (isObject(entry) && entry.disabled === true) continue;
    const parsed = server.safeParse(isObject(entry) ? { ...entry, type: transportOf(entry) } : entry);
    if (parsed.success) config.servers.push({ ...parsed.data, name });
    else config.problems.push(`"${name}" is not valid: ${describe(parsed.error)}.`);
  }
  for (const entry of Array.isArray(json.inputs) ? json.inputs : []) {
    const parsed = input.safeParse(entry);
    if (parsed.success) config.inputs.push(parsed.data);
    else config.problems.push(`An input is not valid: ${describe(parsed.error)}.`);
  }
  return config;
}

function transportOf(entry: Record<string, unknown>): unknown {
  if (entry.type === "streamable-http") return "http";
  return entry.type ?? ("url" in entry ? "http" : "stdio");
}

function describe(error: z.ZodError): string {
  return error.issues.map(({ path, message }) => (path.length ? `${path.join(".")}: ${message}` : message)).join("; ");
}
