const SHORTEST_ABBREVIATION = 3;
const MOST_LETTERS = 400;

/**
 * Whether `query` is plainly meant as `name`: it is made of the starts of that name's words, as `shcart` is of
 * `shopping cart.ts`. One or two Latin letters are more often a word of the sentence, unless they are the whole name.
 */
export function spells(query: string, name: string): boolean {
  const wanted = query
    .normalize()
    .toLowerCase()
    .replaceAll("\\", "/")
    .replace(/^\.\/|\/$/g, "");
  const letters = [...name.normalize().slice(-MOST_LETTERS)];
  if (/^\w+$/.test(wanted) && wanted.length < SHORTEST_ABBREVIATION)
    return name.toLowerCase().split("/").at(-1)?.split(".")[0] === wanted;
  const starts = letters.map((letter, at) => startsWord(letter, letters[at - 1] ?? ""));
  // The places just after each way to match the query so far.
  let ends = [0];
  for (const letter of wanted) {
    const [first = Infinity] = ends;
    const follows = new Set(ends);
    ends = letters.flatMap((own, at) =>
      own.toLowerCase() === letter && (follows.has(at) || (at > first && starts[at])) ? [at + 1] : [],
    );
  }
  return ends.length > 0;
}

/** In a script without capitals, any letter may start a word. */
function startsWord(letter: string, before: string): boolean {
  const isHump = /\p{Lu}/u.test(letter) && /\p{Ll}/u.test(before);
  return isHump || !/\p{LC}/u.test(letter) || !/\p{LC}/u.test(before);
}
