interface Size {
  characters: number;
  lines: number;
}

/** The sizes at which a piece is cut: between blocks, between the items of a list or table, and anywhere. */
const enough: Size = { characters: 160, lines: 8 };
const long: Size = { characters: 4000, lines: 60 };
const longest: Size = { characters: 8000, lines: 120 };
const longestLine = 16_000;
const definitionsLimit = 4000;

const fenceOpening = /^([ \t]*(?:(?:[-*+]|\d{1,9}[.)]) +)?)(`{3,}(?=[^`]*$)|~{3,})(.*)/;
const listItem = /^(?:[-*+]|\d{1,9}[.)])\s/;
/** The start of a line that is long enough to tell whether it is a list item or the end of a code block. */
const showsItsKind = /^(?=.{11}).*[^\s`~]/s;
const tableRule = /^(?=.*\|)(?=.*-)[-|: \t]+\s*$/;
const linkDefinition = /^\[[^\]]+\]: *\S+( +["'(].*)?\s*$/;

interface Fence {
  marker: string;
  indent: number;
  language: string;
  /** Where the code starts and, once the fence has closed, ends. */
  start: number;
  end?: number;
}

interface Cut {
  start: number;
  /** The code block that this cut falls in. */
  fence?: Fence;
  /** The header of the table that this cut falls in. */
  header?: string;
}

/** A part of a message that can be drawn without the rest. */
export interface Piece {
  markdown: string;
  /** It starts with the rest of a code block from the piece before. */
  continuesCode: boolean;
  /** Its last code block goes on in the next piece. */
  codeGoesOn: boolean;
}

/**
 * Cuts a growing Markdown text into pieces of bounded size, so that nothing has to parse, send or draw all of it.
 * Each line is read once, and the cuts do not depend on how the text arrived.
 */
export class Pieces {
  #text = "";
  #cuts: Cut[] = [{ start: 0 }];
  #read = 0;
  #lines = 0;
  #previousLine = "";
  #cutNext = false;
  #fence: Fence | undefined;
  #header: string | undefined;
  #definitions = "";
  /** A message often ends in a definition, with no line end. */
  #lastDefinition = "";

  /** `text` must start with the text of the previous call. */
  grow(text: string): void {
    this.#text = text;
    for (let end = this.#lineEnd(); end > 0; end = this.#lineEnd()) {
      const line = text.slice(this.#read, end);
      if (this.#cutsBefore(line)) this.#cut();
      if (this.#fence) this.#readCode(line, this.#fence);
      else this.#readProse(line, end);
      this.#previousLine = line;
      this.#lines++;
      this.#read = end;
    }
    // Cutting early keeps a line that is being read, or selected, from moving to another row when it ends.
    const unfinished = text.slice(this.#read);
    if (showsItsKind.test(unfinished) && this.#cutsBefore(unfinished)) this.#cut();
    this.#lastDefinition = this.#isDefinition(unfinished) ? `${unfinished}\n` : "";
  }

  get count(): number {
    return this.#cuts.length;
  }

  at(index: number): Piece {
    const { start = 0, fence, header } = this.#cuts[index] ?? {};
    const next = this.#cuts[index + 1];
    let markdown = this.#text.slice(start, next?.start);
    if (fence) markdown = `${fence.marker}${fence.language}\n${dedent(markdown, fence.indent)}`;
    else if (header) markdown = header + markdown;
    const definitions = this.#definitions + this.#lastDefinition;
    if (definitions) markdown = `${definitions}\n${markdown}`;
    return { markdown, continuesCode: fence !== undefined, codeGoesOn: next?.fence !== undefined };
  }

  /** The piece that holds the character at `offset`. */
  indexAt(offset: number): number {
    return this.#cuts.findLastIndex((cut) => cut.start <= offset);
  }

  /** All of the code block that goes on past the end of a piece. */
  codeAfter(index: number): string | undefined {
    const fence = this.#cuts[index + 1]?.fence;
    return fence && dedent(this.#text.slice(fence.start, fence.end), fence.indent);
  }

  #lineEnd(): number {
    const ahead = this.#text.slice(this.#read, this.#read + longestLine);
    const length = ahead.indexOf("\n") + 1;
    if (length > 0) return this.#read + length;
    if (ahead.length < longestLine) return 0;
    const endsInHalfACharacter = /[\ud800-\udbff]$/.test(ahead);
    return this.#read + (ahead.lastIndexOf(" ") + 1 || longestLine - Number(endsInHalfACharacter));
  }

  #cutsBefore(line: string): boolean {
    const length = this.#read - (this.#cuts.at(-1)?.start ?? 0);
    const reached = ({ characters, lines }: Size): boolean => length >= characters || this.#lines >= lines;
    if (this.#cutNext || reached(longest)) return !(this.#fence && closes(line, this.#fence));
    if (!reached(enough) || this.#fence || /^\s/.test(line)) return false;
    if (this.#previousLine.trim() === "" && !listItem.test(line)) return true;
    return reached(long) && (listItem.test(line) || this.#header !== undefined);
  }

  #cut(): void {
    const cut: Cut = { start: this.#read };
    if (this.#fence) cut.fence = this.#fence;
    else if (this.#header) cut.header = this.#header;
    this.#cuts.push(cut);
    this.#lines = 0;
    this.#cutNext = false;
  }

  #readCode(line: string, fence: Fence): void {
    if (!closes(line, fence)) return;
    fence.end = this.#read;
    this.#fence = undefined;
    // The rest of a cut block has a piece to itself, as its lines lose the indentation of the list around it.
    this.#cutNext = this.#cuts.at(-1)?.fence === fence;
  }

  #readProse(line: string, end: number): void {
    const opening = fenceOpening.exec(line);
    if (opening) {
      const [, indent = "", marker = "", language = ""] = opening;
      this.#fence = { marker, indent: indent.length, language: language.slice(0, 40), start: end };
    }
    if (opening || !line.includes("|")) this.#header = undefined;
    else if (!this.#header && this.#previousLine.includes("|") && tableRule.test(line)) {
      this.#header = this.#previousLine + line;
    }
    if (this.#isDefinition(line)) this.#definitions += line;
  }

  /** A reference link may be in another piece than its definition. */
  #isDefinition(line: string): boolean {
    return !this.#fence && this.#definitions.length + line.length < definitionsLimit && linkDefinition.test(line);
  }
}

function closes(line: string, { marker, indent }: Fence): boolean {
  const at = line.indexOf(marker);
  return at >= 0 && at <= indent + 3 && /^\s*(`+|~+)\s*$/.test(line);
}

function dedent(text: string, indent: number): string {
  return indent > 0 ? text.replace(new RegExp(`^ {1,${indent}}`, "gm"), "") : text;
}
