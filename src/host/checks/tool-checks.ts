import { existsSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { AgentLaunch } from "../agents/catalog.ts";
import { choose, entriesOf, textBy } from "./probe.ts";
import { type CheckRun, ensure, ensureSame } from "./run.ts";

/** Has the offline agent work on real files, and looks at the disk. */
export async function checkTools(run: CheckRun, launch: AgentLaunch): Promise<void> {
  const notes = join(run.setup.cwd, "notes.txt");
  const opened = await run.check("The offline agent reads a file without asking", async () => {
    await writeFile(notes, "first draft");
    const probe = await run.start(launch);
    const sessionId = await probe.answer(probe.connection.newSession(run.setup));
    const { entries, requests } = await probe.turn(sessionId, "/read notes.txt");
    ensureSame([textBy(entries, "agent").includes("first draft"), requests.length], [true, 0]);
    return { probe, sessionId };
  });
  if (!opened) return;
  const { probe, sessionId } = opened;

  async function attempt(prompt: string, answer: "allow_once" | "reject_once") {
    const { entries, requests } = await probe.turn(sessionId, prompt, { decide: choose(answer) });
    return { asked: requests.length, status: entriesOf(entries, "tool")[0]?.status };
  }

  await run.check("An allowed edit reaches the disk", async () => {
    ensureSame(await attempt("/replace notes.txt first second", "allow_once"), { asked: 1, status: "completed" });
    ensureSame(await readFile(notes, "utf8"), "second draft");
  });

  await run.check("An allowed command runs", async () => {
    ensureSame(await attempt("/run mkdir allowed", "allow_once"), { asked: 1, status: "completed" });
    ensure(existsSync(join(run.setup.cwd, "allowed")), "The command did not run.");
  });

  await run.check("The next command asks again, and does not run when it is rejected", async () => {
    ensureSame(await attempt("/run mkdir rejected", "reject_once"), { asked: 1, status: "failed" });
    ensure(!existsSync(join(run.setup.cwd, "rejected")), "The command ran.");
  });

  await run.check("Ask mode does not edit", async () => {
    await probe.answer(probe.connection.setControl(sessionId, "mode", "ask"));
    ensureSame(await attempt("/replace notes.txt draft copy", "allow_once"), { asked: 0, status: "failed" });
    ensure((await readFile(notes, "utf8")).endsWith("draft"), "The file was changed.");
  });
}
