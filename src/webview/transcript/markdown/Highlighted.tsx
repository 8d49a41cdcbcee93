import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { slice } from "../../store.ts";
import { type Code, type Colours, highlight } from "./highlight.ts";

/** While text streams, a block that has scrolled away by then is never coloured. */
const streamingDelayMs = 150;

/** Code in colour. What has come since it was last coloured is plain for a moment. */
export function Highlighted({ code, language }: Code): ComponentChildren {
  const [last, setLast] = useState<Code & { colours: Colours }>();
  const latest = useRef({ code, language });
  latest.current = { code, language };
  const isDue = language !== "" && (last?.code !== code || last.language !== language);

  // More text does not restart the wait, and each block has one request under way at most.
  useEffect(() => {
    if (!isDue) return;
    const colour = async (): Promise<void> => {
      const asked = latest.current;
      setLast({ ...asked, colours: await highlight(asked) });
    };
    const timer = setTimeout(colour, slice("status").peek()?.busy ? streamingDelayMs : 0);
    return () => clearTimeout(timer);
  }, [isDue, last]);

  if (last?.language !== language) return code;
  let shared = 0;
  while (shared < code.length && code[shared] === last.code[shared]) shared++;
  return [draw(last.colours, { left: shared }), code.slice(shared)];
}

/** Draws as many characters as `room` has left. */
function draw(colours: Colours, room: { left: number }): ComponentChildren {
  return colours.map((part) => {
    if (typeof part !== "string") return <span class={part.class}>{draw(part.children, room)}</span>;
    const text = part.slice(0, room.left);
    room.left -= text.length;
    return text;
  });
}
