import dockerfile from "highlight.js/lib/languages/dockerfile";
import powershell from "highlight.js/lib/languages/powershell";
import { common, createLowlight } from "lowlight";
import type { Code, Colours } from "./highlight.ts";

const lowlight = createLowlight({ ...common, dockerfile, powershell });

/** Minified code would make thousands of elements for one line, and nobody reads its colours. */
const longestLine = 400;
const mostNodes = 2400;

function coloursOf({ code, language }: Code): Colours {
  const readable = lowlight.registered(language) && code.split("\n").every((line) => line.length <= longestLine);
  const nodes = readable && lowlight.highlight(language, code).children;
  return nodes && nodes.length <= mostNodes ? simplify(nodes) : [code];
}

function simplify(nodes: ReturnType<typeof lowlight.highlight>["children"]): Colours {
  return nodes.map((node) => {
    if (node.type !== "element") return node.type === "text" ? node.value : "";
    return { class: (node.properties.className as string[]).join(" "), children: simplify(node.children) };
  });
}

addEventListener("message", ({ data, ports: [answer] }: MessageEvent<Code>) => answer?.postMessage(coloursOf(data)));
