import type { ContentBlock } from "@agentclientprotocol/sdk/unstable";
import type { Agent, Annotations, Part } from "./agent.ts";
import { invalidParams, messageOf } from "./errors.ts";

const MAX_BLOCK_BYTES = 10 * 1024 * 1024;

type Present<T> = { [K in keyof T]?: NonNullable<T[K]> };

/** The wire spells an absent field as null or leaves it out; a part only leaves it out. */
function present<T extends object>(fields: T): Present<T> {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value != null)) as Present<T>;
}

const encode = (bytes: Uint8Array): string =>
  Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength).toString("base64");

function decode(base64: string): Uint8Array {
  const bytes = Buffer.from(base64, "base64");
  // Node skips what is not base64, so only encoding the bytes again shows that nothing was skipped.
  const canonical = encode(bytes);
  if (canonical !== base64.padEnd(canonical.length, "=")) throw new Error("its data is not valid base64");
  return new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

/** Types do not bind an agent that is written in JavaScript, nor a line of a store. */
export const unknownType = ({ type }: { type: unknown }): Error =>
  new TypeError(`${JSON.stringify(type)} is not a known type of event or part.`);

function annotationsOf({ annotations }: ContentBlock): { annotations?: Annotations } {
  if (!annotations) return {};
  const { audience, priority, lastModified } = annotations;
  return { annotations: present({ audience, priority, lastModified }) };
}

export function toPart(block: ContentBlock): Part {
  const notes = annotationsOf(block);
  switch (block.type) {
    case "text":
      return { type: "text", text: block.text, ...notes };
    case "resource_link": {
      const { uri, name, title, description, mimeType, size } = block;
      return { type: "link", uri, name, ...present({ title, description, mimeType, size }), ...notes };
    }
    case "resource": {
      const { resource } = block;
      const about = { uri: resource.uri, ...present({ mimeType: resource.mimeType }), ...notes };
      return "text" in resource
        ? { type: "document", text: resource.text, ...about }
        : { type: "blob", bytes: decode(resource.blob), ...about };
    }
    case "image": {
      const { mimeType, data, uri } = block;
      return { type: "image", mimeType, bytes: decode(data), ...present({ uri }), ...notes };
    }
    case "audio":
      return { type: "audio", mimeType: block.mimeType, bytes: decode(block.data), ...notes };
    default:
      throw unknownType(block);
  }
}

export function toBlock(part: Part): ContentBlock {
  const notes = present({ annotations: part.annotations });
  switch (part.type) {
    case "text":
      return part;
    case "link":
      return { ...part, type: "resource_link" };
    case "document":
    case "blob": {
      const body = part.type === "document" ? { text: part.text } : { blob: encode(part.bytes) };
      const resource = { uri: part.uri, ...present({ mimeType: part.mimeType }), ...body };
      return { type: "resource", resource, ...notes };
    }
    case "image":
    case "audio": {
      const { bytes, ...rest } = part;
      return { ...rest, data: encode(bytes) };
    }
    default:
      throw unknownType(part);
  }
}

/** Maps a whole prompt, or throws the reason why one of its blocks cannot be taken. */
export function toPrompt(blocks: readonly ContentBlock[], accepts: Agent["accepts"] = {}): Part[] {
  if (blocks.length === 0) throw invalidParams("The prompt is empty.");
  const { images: image, audio, resources: resource } = accepts;
  const accepted = { text: true, resource_link: true, image, audio, resource };
  return blocks.map((block, index) => {
    try {
      if (!accepted[block.type]) throw new Error("this agent does not advertise that type");
      const part = toPart(block);
      if ("bytes" in part && part.bytes.length > MAX_BLOCK_BYTES) {
        throw new Error(`it has ${part.bytes.length} bytes, and the limit is 10 MiB`);
      }
      return part;
    } catch (error) {
      throw invalidParams(`Block ${index + 1} of the prompt (${block.type}) was rejected: ${messageOf(error)}.`);
    }
  });
}

/** The text parts, joined. */
export const textOf = (parts: readonly Part[]): string =>
  parts.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
