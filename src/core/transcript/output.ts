import { endOf, type Limit, shorten } from "./excerpts.ts";
import type { Excerpt } from "./rows.ts";
import { settleOutput, withoutColour } from "./terminal-text.ts";

/** Frames that were redrawn and lines that are left out take up more of the output than of the card. */
const slack = 8;
const searchedForFailure = 500_000;
const longestLine = 300;

/** What a package manager adds after the command that it ran. */
const chatter = /^(?:npm notice|\[notice\] |npm (?:error|ERR!) A complete log|info Visit https:\/\/yarnpkg)/;
/** Lines that take the room of the reason: blanks, rules, and frames of the runtime or of libraries. */
const filler = /^[\s⎯─=_-]*$|^\s*(?:at|❯) .*(?:node:|node_modules)/;
const passed = /^\s*(?:[✓✔√]|ok \d|PASS)/;
/** The best kind of line that an output has is taken to be the reason. */
const reasons = [
  /Assertion(?:Failed)?Error\b(?!\()|^E {2,}\S|^\s*expect\(.*\)\.\w|^\s*Expected\b|panicked at|^panic: |^\s*--- FAIL/,
  /(?:Error|Exception)(?: \[\w+\])?: |(?<!^npm )\b(?:error|fatal|ERROR)(?:\[\w+\]| [A-Z]+\d+)?: |^\s+\d+:\d+\s+error /,
  /\bFAIL|^\s*not ok\b|^\s*[✖✗✘×] |\b(?:error|ERROR|ERR!)|command not found|No such file|Permission denied/,
];
const namesTest = /^\s*(?:FAIL|not ok\b|[✖✗✘×●] |_{3,} \S|\d+\) )/;

/** The last lines that a command printed. */
export function outputEnd(output: string, limit: Limit): Excerpt {
  const { lines, cut } = lastLines(output, limit.characters * slack);
  const end = endOf(lines.join("\n"), limit);
  return { text: end.text, cut: cut || end.cut };
}

/** The lines that say why a command failed, or else its last. */
export function failureIn(output: string, limit: Limit): Excerpt {
  const end = outputEnd(output, limit);
  if (!end.cut) return end;
  const lines = lastLines(output, searchedForFailure)
    .lines.map((line) => (line.length > longestLine ? shorten(withoutColour(line), longestLine) : line))
    .map((line) => ({ line, plain: withoutColour(line) }))
    .filter(({ plain }) => !filler.test(plain) && !passed.test(plain));
  for (const reason of reasons) {
    const at = lines.findIndex(({ plain }) => reason.test(plain));
    if (at < 0) continue;
    // A reason at the very end, as Python's is, is explained by what comes before it.
    const start = Math.max(0, Math.min(at, lines.length - limit.lines));
    const test = lines.slice(Math.max(0, start - 20), start).findLast(({ plain }) => namesTest.test(plain));
    const shown = [...(test && start === at ? [test] : []), ...lines.slice(start, start + limit.lines)];
    return { text: shown.map(({ line }) => line).join("\n"), cut: true };
  }
  return end;
}

function lastLines(output: string, characters: number): { lines: string[]; cut: boolean } {
  const cut = output.length > characters;
  const lines = settleOutput(output.slice(-characters)).split("\n");
  // The first line of a slice may begin inside a colour code.
  if (cut && lines.length > 2) lines.shift();
  const said = lines.filter((line) => !chatter.test(withoutColour(line)));
  return { lines: said, cut };
}
