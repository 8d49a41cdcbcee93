import { escapeRegExp } from "../escaping.ts";

/** One character of a phrase, in each way that it can be written, or what may lie between two. */
export type PhrasePart = { spellings: string[] } | "space" | "marks";

const inWord = /[a-z\d]/i;

/**
 * A phrase as a person reads it: in any case, composed or not, and whatever Markdown marks or line breaks lie between
 * its words. A script without spaces can have marks between any two characters.
 */
export function partsOf(phrase: string): PhrasePart[] {
  const characters = [...phrase.normalize().replace(/\s+/g, " ")];
  return characters.flatMap((character, index): PhrasePart[] => {
    if (character === " ") return ["space"];
    const cases = [character, character.toLowerCase(), character.toUpperCase(), character.replace(/[σΣ]/, "ς")];
    const part = { spellings: [...new Set([...cases, ...cases.map((each) => each.normalize("NFD"))])] };
    const before = characters[index - 1] ?? " ";
    const isTight = before === " " || (inWord.test(before) && inWord.test(character));
    return isTight || /[`*~]/.test(before + character) ? [part] : ["marks", part];
  });
}

const between = { space: "[`*_~]{0,4}\\s{1,200}[`*_~]{0,4}", marks: "[`*~]{0,4}" };

export function phrasePattern(phrase: string): RegExp {
  const source = partsOf(phrase).map((part) =>
    typeof part === "string" ? between[part] : `(?:${part.spellings.map(escapeRegExp).join("|")})`,
  );
  return new RegExp(source.join(""), "g");
}
