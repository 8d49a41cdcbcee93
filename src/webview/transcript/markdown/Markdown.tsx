import type { MarkedToken, Token, Tokens } from "marked";
import type { ComponentChildren, VNode } from "preact";
import { memo } from "preact/compat";
import { useMemo } from "preact/hooks";
import type { Intent } from "../../../core/messages.ts";
import { directionOf } from "../../../core/transcript/direction.ts";
import { CodeBlock } from "./CodeBlock.tsx";
import { inline } from "./inline.tsx";
import { lex } from "./lex.ts";

// The lexer's patterns are compiled on first use, which would otherwise hold up the first frame of an answer.
requestIdleCallback(() => lex("# a\n\nb `c` **d** [e](f)\n\n- *g*\n- h\n\n```\ni\n```\n\n| j |\n| - |\n| k |\n"));

interface Props {
  text: string;
  /** Copies all of the last code block, when the text holds only the start of it. */
  copyLast?: Intent | undefined;
}

/** Draws Markdown of bounded size as elements. No part of it is ever read as HTML. */
export function Markdown({ text, copyLast }: Props): VNode {
  const tokens = useMemo(() => lex(text).filter(({ type }) => type !== "space" && type !== "def"), [text]);
  const definitions = useMemo(() => text.match(/^ *\[.+\]:.*/gm)?.join(), [text]);
  return (
    <div class="markdown">
      {tokens.map((token, index) => (
        <Block
          key={index}
          token={token}
          definitions={definitions}
          copy={index === tokens.length - 1 ? copyLast : undefined}
        />
      ))}
    </div>
  );
}

/** While text streams, only the last block changes, unless a link's definition arrives. */
const Block = memo(
  ({ token, copy }: { token: MarkedToken; definitions: string | undefined; copy: Intent | undefined }) =>
    block(token, 0, copy),
  (old, now) => old.token.raw === now.token.raw && old.definitions === now.definitions && old.copy === now.copy,
);

const deepestNesting = 12;

function blocks(tokens: Token[], depth: number, copy: Intent | undefined): ComponentChildren {
  return tokens.map((token, index) =>
    block(token as MarkedToken, depth + 1, index === tokens.length - 1 ? copy : undefined),
  );
}

function block(token: MarkedToken, depth: number, copy: Intent | undefined): ComponentChildren {
  if (depth > deepestNesting) return token.raw;
  switch (token.type) {
    case "paragraph":
      return <p dir={directionOf(token.text)}>{inline(token.tokens)}</p>;
    case "heading":
      // One level for all: an agent's levels skip, and their parents may be out of the page.
      return (
        <h2 class={`heading-${token.depth}`} dir={directionOf(token.text)}>
          {inline(token.tokens)}
        </h2>
      );
    case "code":
      return <CodeBlock code={token.text} language={token.lang ?? ""} copy={copy} />;
    case "blockquote":
      return <blockquote dir={directionOf(token.text)}>{blocks(token.tokens, depth, copy)}</blockquote>;
    case "list": {
      const items = token.items.map((item) => (
        <li class={item.task ? "task" : undefined}>
          {blocks(item.tokens, depth, item === token.items.at(-1) ? copy : undefined)}
        </li>
      ));
      const dir = directionOf(token.raw);
      return token.ordered ? (
        <ol start={Number(token.start)} dir={dir}>
          {items}
        </ol>
      ) : (
        <ul dir={dir}>{items}</ul>
      );
    }
    case "table":
      return table(token);
    case "hr":
      return <hr />;
    case "space":
    case "def":
      return null;
    default:
      return inline([token]);
  }
}

function table({ header, rows, raw }: Tokens.Table): VNode {
  const cell = ({ header, align, tokens, text }: Tokens.TableCell): VNode => {
    const Cell = header && text ? "th" : "td";
    return (
      <Cell class={align ? `align-${align}` : undefined} dir={directionOf(text)}>
        {inline(tokens)}
      </Cell>
    );
  };
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls sideways, which must work by keyboard
    <table tabIndex={0} dir={directionOf(raw)}>
      <thead>
        <tr>{header.map(cell)}</tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr>{row.map(cell)}</tr>
        ))}
      </tbody>
    </table>
  );
}
