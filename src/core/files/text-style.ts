import { BOM, hasBom, withoutBom } from "../../base/bom.ts";

/** Text with no BOM and with LF line ends, in which an agent's, an editor's and the disk's text can be compared. */
export function normalized(text: string): string {
  return withoutBom(text).replaceAll("\r\n", "\n");
}

/** `text` with the BOM and the line ends of `model`. A model with no line end, or with both kinds, has no say in them. */
export function styledLike(model: string, text: string): string {
  const crlf = model.includes("\r\n");
  const lf = /(?<!\r)\n/.test(model);
  const body = crlf === lf ? text : text.replace(/\r?\n/g, crlf ? "\r\n" : "\n");
  if (model === "") return body;
  return (hasBom(model) ? BOM : "") + withoutBom(body);
}
