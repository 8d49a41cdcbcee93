import { createHash } from "node:crypto";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { hideInArguments } from "../../core/agents/find-secrets.ts";
import type { StateStore } from "./consent.ts";
import { secretsOf } from "./draft.ts";
import type { AgentEntry } from "./entry.ts";
import { keyVariables, withoutKeys } from "./keys.ts";
import { wellKnownOf } from "./well-known.ts";

/** Why an agent cannot have a second account, if it cannot. */
export function whyNoAccounts(name: string, entry: AgentEntry): string | undefined {
  const { args = [] } = entry;
  if (secretsOf({ args }).length > 0 || hideInArguments(args, () => "").join() !== args.join())
    return `${name} has a key among its arguments, which every account would get. Move it to "env".`;
  if (wellKnownOf(entry)) return undefined;
  return `It is not known where ${name} keeps its sign-in, so two could not be kept apart. Add it again with Add Agent…, with another key or folder in its "env".`;
}

/** Further accounts of agents. Each is a folder that only the agent reads and writes. */
export class Accounts {
  constructor(
    private readonly root: string,
    private readonly workspaceState: StateStore,
  ) {}

  /** An id is any text, and a folder's name is not. */
  folderOf(id: string): string {
    const digest = createHash("sha256").update(id).digest("hex").slice(0, 8);
    return join(this.root, `${id.replace(/[^\w-]/g, "").slice(0, 40)}-${digest}`);
  }

  /** The agent's own entry, with the account's folder and variables, and with no key of the first account. */
  entryOf(id: string, { accountOf: _, env, args = [], ...account }: AgentEntry, agent: AgentEntry): AgentEntry {
    const { own, inherited } = keyVariables(agent);
    const base = withoutKeys(agent, [...own, ...inherited]);
    const variable = wellKnownOf(agent)?.account.variable;
    const folder = variable && { [variable]: this.folderOf(id) };
    return { ...base, ...account, args: [...(base.args ?? []), ...args], env: { ...base.env, ...folder, ...env } };
  }

  /** Codex does not start without it. */
  async makeFolder(id: string): Promise<void> {
    await mkdir(this.folderOf(id), { recursive: true, mode: 0o700 });
  }

  /** The account of an agent that this workspace used last. */
  lastUsed(agentId: string): string | undefined {
    return this.workspaceState.get(`account.v1.${agentId}`);
  }

  use(agentId: string, accountId: string): void {
    if (this.lastUsed(agentId) !== accountId) void this.workspaceState.update(`account.v1.${agentId}`, accountId);
  }
}
