export const BOM = "\uFEFF";

export function hasBom(text: string): boolean {
  return text.startsWith(BOM);
}

export function withoutBom(text: string): string {
  return hasBom(text) ? text.slice(1) : text;
}
