// biome-ignore-all lint/suspicious/noControlCharactersInRegex: terminal codes are made of them
const operatingSystemCommand = /\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)?/g;
const codeOtherThanColour = /\x1b(?:\[[0-?]*[ -/]*(?:[@-ln-~]|$)|[ -/]*[0-Z\\^-~]|$)|[\0-\x08\x0b\x0c\x0e-\x1a]/g;
const lineWithReturn = /(?<![^\n])[^\r\n]*\r[^\n]*/g;
const colour = /\x1b\[[0-?]*m/g;

/** Output as a terminal would leave it: a line redrawn after a carriage return shows once, and only colour codes stay. */
export function settleOutput(output: string): string {
  return output.replace(operatingSystemCommand, "").replace(codeOtherThanColour, "").replace(lineWithReturn, lastDrawn);
}

function lastDrawn(line: string): string {
  return line.split("\r").findLast((drawn) => drawn.replace(colour, "") !== "") ?? line.replaceAll("\r", "");
}

export function plainOutput(output: string): string {
  return settleOutput(output).replace(colour, "");
}
