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
