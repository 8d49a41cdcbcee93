const parser = new DOMParser();
/** It holds only names that HTML has, so it stays small. */
const known = new Map<string, string>();

/** The browser has the table of named entities. It is given nothing but such a name. */
export function decodeEntities(text: string): string {
  return text.includes("&") ? text.replace(/&[a-z][a-z\d]{1,31};/gi, decode) : text;
}

function decode(entity: string): string {
  const decoded = known.get(entity) ?? parser.parseFromString(`<p>${entity}`, "text/html").body.textContent;
  // HTML also reads the start of `&copyright;` as an entity, which Markdown does not.
  if (decoded.length > 2) return entity;
  known.set(entity, decoded);
  return decoded;
}
