import { normalized } from "../files/text-style.ts";
import { findHunks, splitLines } from "../review/hunks.ts";

interface Finding {
  line: number;
  message: string;
  origin: string;
}

/** A file's text, and the errors that it had. */
export interface Findings<F extends Finding = Finding> {
  text: string;
  errors: F[];
}

/**
 * The errors of `after` that have no counterpart in `before`. An error stays the same one when its line moves or is
 * edited, and when only its wording changes, as it does when a name in it is renamed.
 */
export function withoutEarlier<F extends Finding>(before: Findings, after: Findings<F>): F[] {
  const withCode = <T extends Finding>({ text, errors }: Findings<T>): { error: T; code: string }[] => {
    const lines = splitLines(text);
    return errors.map((error) => ({ error, code: lines[error.line]?.trim() ?? "" }));
  };
  const keys: ((each: { error: Finding; code: string }) => string)[] = [
    ({ error, code }) => `${error.origin}\n${error.message}\n${code}`,
    ({ error }) => `${error.origin}\n${error.message}`,
    ({ error, code }) => `${error.origin}\n${code}`,
  ];
  let [earlier, later] = [withCode(before), withCode(after)];
  for (const keyOf of keys) {
    const waiting = new Map<string, typeof earlier>();
    for (const each of earlier) waiting.get(keyOf(each))?.push(each) ?? waiting.set(keyOf(each), [each]);
    later = later.filter((each) => !waiting.get(keyOf(each))?.pop());
    earlier = [...waiting.values()].flat();
  }
  return later.map(({ error }) => error);
}

/** For a file whose earlier errors nobody saw: those on the lines that have been written since. */
export function onWrittenLines<F extends Finding>(before: string, { text, errors }: Findings<F>): F[] {
  const hunks = findHunks(splitLines(normalized(before)), splitLines(normalized(text)));
  const written = new Set(
    hunks.flatMap(({ newStart, newEnd }) => Array.from({ length: newEnd - newStart }, (_, at) => newStart + at)),
  );
  return errors.filter(({ line }) => written.has(line));
}
