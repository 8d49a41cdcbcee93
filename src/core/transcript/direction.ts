const rightToLeft = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/;

/**
 * `rtl` for a text that begins in a script read from the right, or has most of its words in one. The browser's `auto`
 * goes by the first letter alone, which in a sentence about code is often that of a Latin name.
 */
export function directionOf(text: string): "rtl" | undefined {
  if (!rightToLeft.test(text)) return undefined;
  const words = text.replace(/`[^`]*`|\]\([^)]*\)/g, " ").match(/\p{L}\S*/gu) ?? [];
  const fromRight = words.filter((word) => rightToLeft.test(word)).length;
  return rightToLeft.test(words[0]?.[0] ?? "") || fromRight * 2 >= Math.max(words.length, 1) ? "rtl" : undefined;
}
