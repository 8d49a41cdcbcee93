/** A run of backticks longer than any in `text`, so that the text cannot end its own quotation. */
function ticks(text: string, least: number): string {
  const longest = (text.match(/`+/g) ?? []).reduce((length, run) => Math.max(length, run.length), 0);
  return "`".repeat(Math.max(least, longest + 1));
}

export function codeSpan(text: string): string {
  const mark = ticks(text, 1);
  const space = mark.length > 1 ? " " : "";
  return mark + space + text.replace(/[\r\n]+/g, " ") + space + mark;
}

export function codeBlock(text: string, language = ""): string {
  const fence = ticks(text, 3);
  return `${fence}${language}\n${text.replace(/\n$/, "")}\n${fence}`;
}
