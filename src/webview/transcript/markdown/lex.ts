import { Lexer, type MarkedToken, Tokenizer, type Tokens } from "marked";

const emphasis = /^(\*\*?)[^\s*](?:[^*\n]{0,500}[^\s*])?\1(?!\*)/;
/** Thai to Myanmar, Khmer, and the letters and punctuation of Chinese, Japanese and Korean. */
const unspaced = /[\u0e00-\u109f\u1780-\u17ff\u3000-\u9fff\uac00-\ud7af\uff00-\uffef]/;

/** Reads no HTML, so `Vec<String>` and `<style>` stay text. The exception is `<br>`, a table cell's only line break. */
class TextOnlyTokenizer extends Tokenizer {
  override html(): undefined {}

  /** One tilde is "about" or a range, as in `3~5 days`. */
  override del(source: string, masked: string, before?: string): Tokens.Del | undefined {
    return source.startsWith("~~") ? super.del(source, masked, before) : undefined;
  }

  /** Markdown wants a space between a mark and the next word if there is punctuation inside it. Some scripts have none. */
  override emStrong(source: string, masked: string, before = ""): Tokens.Em | Tokens.Strong | undefined {
    const [{ length } = "", marks = ""] = emphasis.exec(masked.slice(-source.length)) ?? [];
    const [raw, text] = [source.slice(0, length), source.slice(marks.length, length - marks.length)];
    if (length === 0 || !unspaced.test(before + text.charAt(0) + text.slice(-1) + source.charAt(length)))
      return super.emStrong(source, masked, before);
    return { type: marks === "*" ? "em" : "strong", raw, text, tokens: this.lexer.inlineTokens(text) };
  }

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
