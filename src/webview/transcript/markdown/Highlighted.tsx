import { signal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import type { lowlight } from "./grammars.ts";

type Tree = ReturnType<typeof lowlight.highlight>;

const highlighter = signal<typeof lowlight>();
let requested = false;

/** Minified code would make thousands of elements for one line, and nobody reads its colours. */
const longestLine = 400;
const mostNodes = 2400;

/** Code in colour, once the grammars have loaded; plain until then, and for a language that has none. */
export function Highlighted({ code, language }: { code: string; language: string }): ComponentChildren {
  if (language && !requested) {
    requested = true;
    void import("./grammars.ts").then(({ lowlight }) => {
      highlighter.value = lowlight;
    });
  }
  const loaded = highlighter.value;
  return useMemo(() => {
    const readable = loaded?.registered(language) && code.split("\n").every((line) => line.length <= longestLine);
    const nodes = readable && loaded?.highlight(language, code).children;
    return nodes && nodes.length <= mostNodes ? draw(nodes) : code;
  }, [code, language, loaded]);
}

function draw(nodes: Tree["children"]): ComponentChildren {
  return nodes.map((node) => {
    if (node.type !== "element") return node.type === "text" ? node.value : null;
    return <span class={(node.properties.className as string[]).join(" ")}>{draw(node.children)}</span>;
  });
}
