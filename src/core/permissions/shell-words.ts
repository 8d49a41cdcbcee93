import type { Assignment, Word, WordPart } from "unbash";

const HERE_DOCUMENT = /^"\$\(cat << ?(['"])(\w+)\1\n(.*\n)\2\n[ \t]*\)"$/s;
/** Both are in the same state of quoting, however a shell reads the text around them. */
const PAIR = /(?<!\\)\((?:[^()'"`\\#\n]|(?<=\()#)*\)/g;
export const EXIT_STATUS = /^\$(\?|\{PIPESTATUS\[\d\]\})$/;

/** These only say that nobody is watching, or how to print. No program takes a path or a command from them. */
const HARMLESS =
  /^(CI|NO_COLOR|FORCE_COLOR|CLICOLOR(_FORCE)?|CARGO_TERM_COLOR|NODE_NO_WARNINGS|PYTHONUNBUFFERED|PYTHONDONTWRITEBYTECODE|RUST_BACKTRACE)=\w*$|^(NODE_ENV=test|TERM=dumb|TZ=UTC)$/;

export function isHarmless({ text }: Assignment): boolean {
  return HARMLESS.test(text.replace(/=(["'])(\w*)\1$/, "=$2"));
}

export function knownText({ text, value, parts = [] }: Word): string | undefined {
  return text.startsWith("~") || !parts.every(isConstant) ? undefined : value;
}

function isConstant(part: WordPart): boolean {
  return part.type === "DoubleQuoted"
    ? part.parts.every(isConstant)
    : part.type === "Literal" || part.type === "SingleQuoted";
}

/** Whether a word is constant text or an exit status, also to zsh, which can take a bare `^`, `#` or `~` for a glob. */
export function isPlainText({ text, parts }: Word): boolean {
  const isBare = (literal: string): boolean => !/[\^#~]/.test(literal);
  const isPlain = (part: WordPart): boolean =>
    part.type === "DoubleQuoted"
      ? part.parts.every((inner) => inner.type === "Literal" || EXIT_STATUS.test(inner.text))
      : part.type === "SingleQuoted" || (part.type === "Literal" ? isBare(part.text) : EXIT_STATUS.test(part.text));
  return parts ? parts.every(isPlain) : isBare(text);
}

/** The value of a word such as `"$(cat <<'EOF' … EOF)"` in this script, if every shell ends it where we do. */
export function hereDocumentText({ text, end }: Word, script: string): string | undefined {
  const [, , delimiter, body] = HERE_DOCUMENT.exec(text) ?? [];
  if (body === undefined || new RegExp(`^${delimiter}|\\\\$|(?![\\n\\t])\\p{Cc}`, "mu").test(body)) return undefined;
  // The bash of macOS looks for the closing bracket as if the text were code, and runs what it finds after that.
  const unpaired = body.replace(PAIR, "");
  const searched = /['"`(]/.test(unpaired) ? unpaired + script.slice(end).replace(PAIR, "") : unpaired;
  const bracket = searched.indexOf(")");
  if (bracket >= 0 && /["$`]/.test(searched.slice(bracket))) return undefined;
  let length = body.length;
  while (body[length - 1] === "\n") length--;
  return body.slice(0, length);
}
