import * as z from "zod";
import { describeExit, startProcess } from "../../platform/process.ts";
import type { Tool } from "../agent.ts";
import { KEY_VARIABLES } from "../agents/providers.ts";
import { untilAborted } from "../waiting.ts";
import { defineTool, textResult, wellFormed } from "./define.ts";

const MAX_OUTPUT = 64 * 1024;
const MAX_MINUTES = 10;
const PROGRESS_MS = 100;

/** A command gets no model's key. */
const HIDDEN = Object.fromEntries(KEY_VARIABLES.map((name) => [name, undefined]));

export const runTool = (): Tool =>
  defineTool({
    name: "run",
    description: `Run a shell command in the working directory, with no input, for up to ${MAX_MINUTES} minutes. Whatever it leaves running is stopped.`,
    kind: "execute",
    needsApproval: true,
    input: z.object({ command: z.string().min(1) }),
    preview: ({ command }) => ({ title: command }),
    async run({ command }, { session, signal, progress }) {
      const child = await startProcess({ command, shell: true, cwd: session.cwd, env: HIDDEN });
      child.stdin.end();
      let tail = "";
      let total = 0;
      let report: NodeJS.Timeout | undefined;
      const output = (): string => (total > tail.length ? `[Only the end of the output is shown]\n${tail}` : tail);
      for (const stream of [child.stdout, child.stderr]) {
        stream.setEncoding("utf8").on("data", (text: string) => {
          total += text.length;
          tail = (tail + text).slice(-MAX_OUTPUT);
          report ??= setTimeout(() => {
            report = undefined;
            progress(wellFormed(output()));
          }, PROGRESS_MS);
        });
      }
      const limit = AbortSignal.timeout(MAX_MINUTES * 60_000);
      const exit = await untilAborted(child.exited, AbortSignal.any([signal, limit])).catch(() => undefined);
      await child.stop(0);
      clearTimeout(report);
      if (exit?.code === 0) return textResult(output());
      const stopped = limit.aborted ? `Stopped after ${MAX_MINUTES} minutes` : "Cancelled";
      const ending = `[${exit ? `Ended with ${describeExit(exit)}` : stopped}]`;
      return { ...textResult(`${output().replace(/[^\n]$/, "$&\n")}${ending}`), failed: true };
    },
  });
