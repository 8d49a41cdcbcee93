import type { ContentBlock } from "@agentclientprotocol/sdk/unstable";
import type { Content } from "../core/content.ts";
import { present } from "./json.ts";

/** Both versions spell a prompt's blocks alike. */
export function writeContent(block: Content): ContentBlock {
  switch (block.type) {
    case "text":
      return { type: "text", text: block.text };
    case "image":
      return present({ type: "image", mimeType: block.mimeType, data: block.data, uri: block.uri });
    case "audio":
      return { type: "audio", mimeType: block.mimeType, data: block.data };
    case "link": {
      const { uri, name, description, mimeType } = block;
      return present({ type: "resource_link", uri, name, description, mimeType });
    }
    case "resource": {
      const body = block.text === undefined ? { blob: block.data ?? "" } : { text: block.text };
      return { type: "resource", resource: { ...present({ uri: block.uri, mimeType: block.mimeType }), ...body } };
    }
    case "unknown":
      throw new Error(`A block of type "${block.name}" cannot be sent. Remove it and send again.`);
  }
}

export function writePairs(values: Record<string, string>): { name: string; value: string }[] {
  return Object.entries(values).map(([name, value]) => ({ name, value }));
}

/** A link to a file as words, with the path as the agent's tools take it. */
export function linkAsText(block: Content): Content {
  if (block.type !== "link" || !block.uri.startsWith("file:")) return block;
  return { type: "text", text: `\n\nAttached: ${pathOf(block.uri)}\n` };
}

/** `file:///C:/a` and `file://server/share` are paths of Windows. */
function pathOf(uri: string): string {
  const path = uri.replace(/^file:(\/\/(?=\/))?/, "").replace(/^\/(?=[a-z](:|%3A))/i, "");
  try {
    return decodeURIComponent(path);
  } catch {
    return path; // An agent's own link may not be encoded.
  }
}

/** If a prompt has an embedded resource, makes its images and recordings into embedded resources too. */
export function mediaBesideResources(blocks: Content[]): Content[] {
  if (!blocks.some(({ type }) => type === "resource")) return blocks;
  return blocks.map((block, index) => {
    if (block.type !== "image" && block.type !== "audio") return block;
    const uri = ("uri" in block && block.uri) || `acp-host:///context/${block.type}-${index}`;
    return { type: "resource", uri, mimeType: block.mimeType, data: block.data };
  });
}
