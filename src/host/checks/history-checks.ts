import { mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import { textOf } from "../../core/content.ts";
import { AgentError } from "../../core/errors.ts";
import { entriesOf, type Probe, textBy } from "./probe.ts";
import { type CheckRun, ensure, Skip } from "./run.ts";
import { FIRST_PROMPT } from "./turn-checks.ts";

export interface StoredSession {
  sessionId: string;
  /** Whether it has had a turn. Many agents store nothing before that. */
  prompted: boolean;
  /** The process that made it. */
  probe: Probe;
  /** A chat goes back to a session in a new process, so these checks do too. */
  startAgain(): Promise<Probe>;
}

const NO_TURN = "The session has had no prompt, and the agent may not have stored it.";

/** Checks list, close, resume, load, fork and delete, each only if the agent advertises it. */
export async function checkHistory(run: CheckRun, stored: StoredSession): Promise<void> {
  const { sessionId, prompted } = stored;
  const { setup } = run;
  const advertised = stored.probe.connection;
  const made = [sessionId];
  let probe = stored.probe;

  const listed = async (cwd: string): Promise<string[] | undefined> =>
    probe.connection.list && (await probe.answer(probe.connection.list(cwd))).map((session) => session.sessionId);

  async function restart(): Promise<void> {
    await probe.stop();
    probe = await stored.startAgain();
  }

  /** Sends a request about the stored session to the current process. */
  async function call<T>(request: Promise<T> | undefined): Promise<T> {
    ensure(request, "A new process of the agent no longer advertises this.");
    return probe.answer(request).catch((error) => {
      throw !prompted && error instanceof AgentError ? new Skip(`${NO_TURN} It says: ${error.message}`) : error;
    });
  }

  const check = (method: keyof typeof advertised, name: string, body: () => Promise<void>): Promise<unknown> =>
    run.check(name, () => (advertised[method] ? body() : Promise.reject(new Skip("Not advertised."))));

  await check("list", "List has the session, under its own folder only", async () => {
    const found = (await listed(setup.cwd))?.includes(sessionId);
    if (!found && !prompted) throw new Skip(NO_TURN);
    ensure(found, "The session is not in the list.");
    ensure(
      !(await listed(await mkdtemp(join(run.scratch, "other-"))))?.includes(sessionId),
      "It is listed for another folder too.",
    );
  });

  await check("close", "Close releases the session", () => call(probe.connection.close?.(sessionId)));

  await check("resume", "Resume opens the session in a new process, and replays nothing", async () => {
    await restart();
    await call(probe.connection.resume?.(sessionId, setup));
    ensure(entriesOf(probe.thread.entries, "message").length === 0, "It replayed messages.");
  });

  await check("load", "Load opens the session in a new process, and replays it", async () => {
    await restart();
    await call(probe.connection.load?.(sessionId, setup));
    if (!prompted) throw new Skip("It opened the session, which has had no prompt to replay.");
    ensure(textBy(probe.thread.entries, "user").includes(FIRST_PROMPT), "The replay lacks the first prompt.");
    ensure(textBy(probe.thread.entries, "agent"), "The replay lacks the agent's answer.");
  });

  await check("fork", "Fork gives a new session with the same history", async () => {
    await restart();
    const forkId = await call(probe.connection.fork?.(sessionId, setup));
    ensure(forkId !== sessionId, "The fork has the id of its source.");
    made.push(forkId);
    if (!prompted || !advertised.load) return;
    await restart();
    await call(probe.connection.load?.(forkId, setup));
    ensure(textBy(probe.thread.entries, "user").includes(FIRST_PROMPT), "The fork lacks the first prompt.");
  });

  await check("fork", "Fork at a cursor leaves out the turns after it, and an unknown cursor is refused", async () => {
    const { entries } = stored.probe.thread;
    const turn = entriesOf(entries, "turnEnd").findIndex(({ cursor }) => cursor);
    const cursorId = entriesOf(entries, "turnEnd")[turn]?.cursor?.id;
    if (cursorId === undefined) throw new Skip("It announced no cursor between two turns.");
    const forkAt = async (cursorId: string): Promise<string> => {
      await restart();
      const forkId = await call(probe.connection.fork?.(sessionId, setup, { cursorId }));
      made.push(forkId);
      return forkId;
    };
    const forkId = await forkAt(cursorId);
    if (advertised.load) {
      await restart();
      await call(probe.connection.load?.(forkId, setup));
      const replayed = textBy(probe.thread.entries, "user");
      ensure(replayed.includes(FIRST_PROMPT), "The fork lacks the first prompt.");
      const next = textOf(entriesOf(entries, "message").filter(({ role }) => role === "user")[turn]?.content ?? []);
      ensure(!replayed.includes(next), "The fork has the prompt that came after the cursor.");
    }
    const error = await forkAt(crypto.randomUUID()).catch((error: unknown) => error);
    ensure(typeof error !== "string", "It forked at a cursor that it never announced.");
    if (!(error instanceof AgentError)) throw error;
  });

  await check("delete", "Delete takes the session out of the list", async () => {
    for (const id of made) await call(probe.connection.delete?.(id));
    ensure(!(await listed(setup.cwd))?.some((id) => made.includes(id)), "The session is still listed.");
  });

  await check(advertised.resume ? "resume" : "load", "A session that never existed cannot be opened", async () => {
    const opening = (probe.connection.resume ?? probe.connection.load)?.(crypto.randomUUID(), setup);
    const error = await probe.answer(Promise.resolve(opening)).catch((error: unknown) => error);
    ensure(error, "The agent reported success.");
    if (!(error instanceof AgentError)) throw error;
  });
}
