import { type ClientApp, RequestError } from "@agentclientprotocol/sdk/unstable";
import { unlessAborted } from "../../core/abort.ts";
import type { FileService, TerminalService } from "../../core/agent.ts";
import { messageOf, NotFoundError } from "../../core/errors.ts";
import type { ExitStatus } from "../../core/thread/entries.ts";
import type { Conversation } from "../conversation.ts";
import { readEnv } from "../read/auth.ts";

const INTERNAL_ERROR = -32603;

/** Runs a service for the agent. Most agents show their model only an error's message, so the reason goes there. */
function serve<T>(signal: AbortSignal, subject: string, work: () => Promise<T>): Promise<T> {
  return unlessAborted(signal, work, () => {
    throw RequestError.requestCancelled();
  }).catch((error) => {
    if (error instanceof RequestError) throw error;
    if (error instanceof NotFoundError) throw RequestError.resourceNotFound(subject);
    throw new RequestError(INTERNAL_ERROR, messageOf(error));
  });
}

export function serveFiles(app: ClientApp, files: FileService, conversation: () => Conversation): void {
  app.onRequest("fs/read_text_file", ({ params: { path, line, limit }, signal }) =>
    serve(signal, path, async () => {
      try {
        return { content: await files.read(path, { line: line ?? undefined, limit: limit ?? undefined }) };
      } catch (error) {
        if (error instanceof NotFoundError && conversation().quirks.missingFileIsEmpty) return { content: "" };
        throw error;
      }
    }),
  );
  // A write cannot be taken back, so its answer tells what happened even if the agent has stopped waiting.
  app.onRequest("fs/write_text_file", ({ params: { path, content } }) =>
    serve(new AbortController().signal, path, () => files.write(path, content)),
  );
}

export function serveTerminals(app: ClientApp, terminals: TerminalService, conversation: () => Conversation): void {
  app.onRequest("terminal/create", ({ params: { sessionId, command, args = [], env, cwd, outputByteLimit } }) =>
    // The agent must learn the id of a command that has started, or it could never release it.
    serve(new AbortController().signal, command, async () => ({
      terminalId: await terminals.create({
        command,
        args,
        env: readEnv(env),
        cwd: cwd ?? conversation().subagents.cwdOf(sessionId),
        outputByteLimit: outputByteLimit ?? undefined,
      }),
    })),
  );
  app.onRequest("terminal/output", ({ params: { terminalId }, signal }) =>
    serve(signal, terminalId, async () => {
      const { output, truncated, exit } = terminals.output(terminalId);
      return { output, truncated, ...(exit && { exitStatus: writeExit(exit) }) };
    }),
  );
  app.onRequest("terminal/wait_for_exit", ({ params: { terminalId }, signal }) =>
    serve(signal, terminalId, async () => writeExit(await terminals.waitForExit(terminalId))),
  );
  app.onRequest("terminal/kill", ({ params: { terminalId }, signal }) =>
    serve(signal, terminalId, () => terminals.kill(terminalId)),
  );
  app.onRequest("terminal/release", ({ params: { terminalId }, signal }) =>
    serve(signal, terminalId, () => terminals.release(terminalId)),
  );
}

function writeExit({ code, signal }: ExitStatus): { exitCode: number | null; signal: string | null } {
  return { exitCode: code ?? null, signal: signal ?? null };
}
