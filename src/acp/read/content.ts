import type { Content } from "../../core/content.ts";
import { type Fields, fields, list, text } from "../json.ts";

/** A block that is of an unknown type, or lacks what its type needs, stays in its place as `unknown`. */
export function readContent(block: Fields): Content {
  return readKnown(block) ?? { type: "unknown", name: text(block.type) ?? "untyped" };
}

export const readContents = (blocks: unknown): Content[] => list(blocks, readContent);

function readKnown(block: Fields): Content | undefined {
  switch (block.type) {
    case "text":
      return typeof block.text === "string" ? { type: "text", text: block.text } : undefined;
    case "image":
    case "audio": {
      const { type, mimeType, data } = block;
      if (typeof mimeType !== "string" || typeof data !== "string") return undefined;
      return type === "image" ? { type, mimeType, data, uri: text(block.uri) } : { type, mimeType, data };
    }
    case "resource_link": {
      const uri = text(block.uri);
      if (uri === undefined) return undefined;
      const name = text(block.title) ?? text(block.name) ?? uri;
      return { type: "link", uri, name, description: text(block.description), mimeType: text(block.mimeType) };
    }
    case "resource": {
      const resource = fields(block.resource);
      const uri = text(resource.uri);
      if (uri === undefined) return undefined;
      const body = typeof resource.text === "string" ? { text: resource.text } : { data: text(resource.blob) };
      return { type: "resource", uri, mimeType: text(resource.mimeType), ...body };
    }
    case "skill":
      return typeof block.name === "string" ? { type: "text", text: `/${block.name} ` } : undefined;
    default:
      return undefined;
  }
}
