import { type Fields, list } from "./json.ts";

/** Codex lists no hook that its settings or an administrator have ruled out. */
export async function trustCodexHook(
  agent: { request(method: string, params: object): Promise<Fields> },
  cwd: string,
  { command, timeout }: { command: string; timeout: number },
): Promise<boolean> {
  const hooks = list((await agent.request("_codex/hooks/list", { cwd })).hooks, (hook) =>
    hook.command === command && hook.timeoutSec === timeout && hook.enabled === true
      ? { key: hook.key, currentHash: hook.currentHash }
      : undefined,
  );
  return hooks.length > 0 && (await agent.request("_codex/hooks/trust", { cwd, hooks })).trusted === true;
}
