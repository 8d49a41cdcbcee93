import { Lexer, type MarkedToken, Tokenizer, type Tokens } from "marked";

/** Reads no HTML, so `Vec<String>` and `<style>` stay text. The exception is `<br>`, a table cell's only line break. */
class TextOnlyTokenizer extends Tokenizer {
  override html(): undefined {}

  override tag(source: string): Tokens.Tag | undefined {
    const raw = /^<br ?\/?>/i.exec(source)?.[0];
    return raw ? { type: "html", raw, text: raw, block: false, inLink: false, inRawBlock: false } : undefined;
  }
}

const mostElements = 1400;

/** Markdown that would make too many elements, as a table of a thousand columns does, is shown as its source. */
export function lex(markdown: string): MarkedToken[] {
  try {
    const tokens = new Lexer({ gfm: true, breaks: true, tokenizer: new TextOnlyTokenizer() }).lex(markdown);
    if (countElements(tokens) <= mostElements) return tokens as MarkedToken[];
  } catch {
    // Thousands of nested quotes overflow the stack.
  }
  return [{ type: "code", raw: markdown, text: markdown }];
}

interface Branch {
  type?: string;
  tokens?: Branch[] | undefined;
  items?: Branch[];
  rows?: Branch[][];
}

function countElements(branches: Branch[]): number {
  let count = 0;
  for (const { type, tokens, items, rows } of branches) {
    count += Number(type !== "text") + countElements(tokens ?? items ?? rows?.flat() ?? []);
  }
  return count;
}

const namedEntities = new Map(Object.entries({ amp: "&", lt: "<", gt: ">", quot: '"', apos: "'", nbsp: "\u00a0" }));

export function decodeEntities(text: string): string {
  return text.replace(/&(\w+);/g, (entity, name: string) => namedEntities.get(name) ?? entity);
}
