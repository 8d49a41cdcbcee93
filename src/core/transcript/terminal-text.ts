// biome-ignore-all lint/suspicious/noControlCharactersInRegex: terminal codes are made of them
const operatingSystemCommand = /\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)?/g;
const codeOtherThanColour = /\x1b(?:\[[0-?]*[ -/]*(?:[@-ln-~]|$)|[ -/]*[0-Z\\^-~]|$)|[\0-\x08\x0b\x0c\x0e-\x1a]/g;
const lineWithReturn = /(?<![^\n])[^\r\n]*\r[^\n]*/g;
const colour = /\x1b\[[0-?]*m/g;
const redraws = /\x1b\[\d*[AFGJ]/;
const move = /(\n|\x1b\[\d*[ABEFGJK])/;

/** Output as a terminal would leave it: a line that was redrawn shows once, and only colour codes stay. */
export function settleOutput(output: string): string {
  const text = output.replace(operatingSystemCommand, "");
  return (redraws.test(text) ? followCursor(text) : text)
    .replace(codeOtherThanColour, "")
    .replace(lineWithReturn, lastDrawn);
}

/** Puts each text on the line where the cursor was, after a carriage return if the cursor had come back to it. */
function followCursor(output: string): string {
  const lines = [""];
  let row = 0;
  let atStart = true;
  for (const [index, part] of output.split(move).entries()) {
    if (index % 2 === 0) {
      if (part === "") continue;
      lines[row] += (atStart ? "\r" : "") + part;
      atStart = part.endsWith("\r");
      continue;
    }
    const code = part.at(-1);
    const count = Number(part.slice(2, -1));
    if (code === "K" || code === "J") {
      if (atStart || count > 0) lines[row] = "";
      if (code === "J" && count === 0) lines.length = row + 1;
      continue;
    }
    if (code === "\n") row++;
    else if (code === "A" || code === "F") row = Math.max(0, row - (count || 1));
    else if (code !== "G") row = Math.min(lines.length - 1, row + (count || 1));
    lines[row] ??= "";
    atStart = code !== "G" || count <= 1;
  }
  return lines.join("\n");
}

function lastDrawn(line: string): string {
  return line.split("\r").findLast((drawn) => withoutColour(drawn) !== "") ?? line.replaceAll("\r", "");
}

export function withoutColour(text: string): string {
  return text.replace(colour, "");
}

export function plainOutput(output: string): string {
  return withoutColour(settleOutput(output));
}
