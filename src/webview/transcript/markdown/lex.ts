import { Lexer, type MarkedToken, Tokenizer, type Tokens } from "marked";

/** Reads no HTML, so `Vec<String>` and `<style>` stay text. The exception is `<br>`, a table cell's only line break. */
class TextOnlyTokenizer extends Tokenizer {
  override html(): undefined {}

  override tag(source: string): Tokens.Tag | undefined {
    const raw = /^<br ?\/?>/i.exec(source)?.[0];
    return raw ? { type: "html", raw, text: raw, block: false, inLink: false, inRawBlock: false } : undefined;
  }
}

export function lex(markdown: string): MarkedToken[] {
  try {
    return new Lexer({ gfm: true, breaks: true, tokenizer: new TextOnlyTokenizer() }).lex(markdown) as MarkedToken[];
  } catch {
    // Thousands of nested quotes overflow the stack.
    return [{ type: "code", raw: markdown, text: markdown }];
  }
}

const namedEntities = new Map(Object.entries({ amp: "&", lt: "<", gt: ">", quot: '"', apos: "'", nbsp: "\u00a0" }));

export function decodeEntities(text: string): string {
  return text.replace(/&(\w+);/g, (entity, name: string) => namedEntities.get(name) ?? entity);
}
