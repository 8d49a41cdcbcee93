import { existsSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { modeOf } from "../../core/thread/controls.ts";
import type { AgentLaunch } from "../agents/catalog.ts";
import { choose, entriesOf, textBy } from "./probe.ts";
import { type CheckRun, ensure, ensureSame } from "./run.ts";

/** Has the offline agent work on real files in a chat's own session, and looks at the disk. */
export async function checkChat(run: CheckRun, launch: AgentLaunch): Promise<void> {
  const inFolder = (name: string): string => join(run.setup.cwd, name);
  let decide = choose("reject_once");
  let asked = 0;
  const session = run.chat(launch, (request, signal) => {
    asked++;
    return decide(request, signal);
  });

  async function send(text: string, answer: typeof decide) {
    [decide, asked] = [answer, 0];
    const start = session.thread.entries.length;
    const { reason, error } = await session.prompt([{ type: "text", text }]);
    ensure(!error, error ?? "");
    return [reason, entriesOf(session.thread.entries.slice(start), "tool")[0]?.status, `asked ${asked}`];
  }

  const works = await run.check("A chat starts the agent, which reads a file without asking", async () => {
    await writeFile(inFolder("notes.txt"), "first draft");
    ensureSame(await send("/read notes.txt", choose("reject_once")), ["end_turn", "completed", "asked 0"]);
    ensure(textBy(session.thread.entries, "agent").includes("first draft"), "The answer lacks the file's text.");
    return true;
  });
  if (!works) return;

  await run.check("An allowed edit reaches the disk", async () => {
    ensureSame(await send("/replace notes.txt first second", choose("allow_once")), [
      "end_turn",
      "completed",
      "asked 1",
    ]);
    ensureSame(await readFile(inFolder("notes.txt"), "utf8"), "second draft");
  });

  await run.check("An allowed command runs", async () => {
    ensureSame(await send("/run mkdir allowed", choose("allow_once")), ["end_turn", "completed", "asked 1"]);
    ensure(existsSync(inFolder("allowed")), "The command did not run.");
  });

  await run.check("The next command asks again, and does not run when it is rejected", async () => {
    ensureSame(await send("/run mkdir rejected", choose("reject_once")), ["end_turn", "failed", "asked 1"]);
    ensure(!existsSync(inFolder("rejected")), "The command ran.");
  });

  await run.check("Stop withdraws a request that is open", async () => {
    const stop = async (): Promise<undefined> => void (await session.stop());
    ensureSame((await send("/run mkdir stopped", stop))[0], "cancelled");
    ensure(!existsSync(inFolder("stopped")), "The command ran.");
  });

  await run.check("After a restart the session goes on in Ask mode, which does not edit", async () => {
    const before = session.agentSessionId;
    await session.setControl(modeOf(session.thread.controls)?.id ?? "", "ask");
    await session.restart();
    ensureSame(await send("/replace notes.txt draft copy", choose("allow_once")), ["end_turn", "failed", "asked 0"]);
    ensure(session.agentSessionId === before, "The chat went on in a new session.");
    ensure((await readFile(inFolder("notes.txt"), "utf8")).endsWith("draft"), "The file was changed.");
  });
}
