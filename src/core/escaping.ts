/** A pattern that matches exactly this text. */
export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/** A Markdown code block. Its fence is longer than any in the text, which therefore cannot end the block. */
export function codeBlock(text: string, language = ""): string {
  let fence = "```";
  for (const [ticks] of text.matchAll(/`{3,}/g)) if (ticks.length >= fence.length) fence = `${ticks}\``;
  return `${fence}${language}\n${text}\n${fence}`;
}
