// Codex's hook reaches no socket from inside. So it leaves its call in a file, and waits on a pipe for the answer.

import { closeSync, constants, fstatSync, mkdirSync, openSync, unlinkSync, watch, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Serial } from "../base/serial.ts";
import { shellWord } from "../platform/sandbox-job.ts";
import { readAgentsFile } from "./agents-file.ts";

const MOST_BYTES = 16 * 1024 * 1024;
/** Codex does not tell its hook the folder of a command. That is in its transcript, whose lines on the call are added. */
const ADD_RECORD = String.raw`
field() { grep -o "\"$1\":\"[^\"]*" "$name" | cut -d '"' -f 4; }
record=$(grep -F -e "$(field '[a-z_]*tool_use_id')" "$(field transcript_path)" 2>/dev/null | grep '"type":"function_call"')
printf '\n%s' "$record" >>"$name"`;

/** The script reads a call, and fails with the reason unless `ask` allows it. The sandbox must let it write `calls`. */
export function serveHook(scratch: string, ask: (call: string) => Promise<string>): { script: string; calls: string } {
  const [script, calls] = [join(scratch, "hook"), join(scratch, "calls")];
  mkdirSync(calls);
  const lines = [
    'answer="The rules could not be checked."',
    `name=$(mktemp ${shellWord(calls)}/XXXXXXXX) && mkfifo "$name.answer" && exec 3<>"$name.answer" &&`,
    `  cat >"$name" && { ${ADD_RECORD}; mv "$name" "$name.call"; } && read -r answer <&3 && rm "$name.answer"`,
    '[ "$answer" = allow ] || ! echo "$answer" >&2',
  ];
  writeFileSync(script, lines.join("\n"));

  async function answer(name: string): Promise<void> {
    const call = readAgentsFile(`${name}.call`, MOST_BYTES);
    unlinkSync(`${name}.call`);
    const verdict = call === undefined ? "That is too large for the user's rules to be checked." : await ask(call);
    const pipe = openSync(`${name}.answer`, constants.O_WRONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    try {
      if (fstatSync(pipe).isFIFO()) writeFileSync(pipe, `${verdict.replaceAll("\n", " ").slice(0, 1000)}\n`);
    } finally {
      closeSync(pipe);
    }
  }
  const answers = new Serial();
  watch(calls, (_, file) => {
    // A call's removal is reported too, and its hook may have been stopped.
    if (file?.endsWith(".call")) answers.run(() => answer(join(calls, file.slice(0, -".call".length)))).catch(() => {});
  });
  return { script, calls };
}
