import type { AgentAccepts } from "../agent.ts";
import type { Content } from "../content.ts";
import { IMAGE_TYPES, MAX_IMAGE_BYTES } from "./image-size.ts";

const MIB = 1024 * 1024;
/** A binary file or a recording. */
export const MAX_ATTACHMENT_BYTES = 10 * MIB;
/** More text than this would fill most models' context, so a file goes as a link and the agent reads what it needs. */
export const MAX_TEXT_BYTES = MIB;
/** All of a prompt as it is sent. Agents close the connection on a line of 32 MiB. */
export const MAX_PROMPT_BYTES = 24 * MIB;
export const MAX_ATTACHMENTS = 100;

const MIME_TYPES: Record<string, string> = {
  ".png": "image/png",
  ".jpg": "image/jpeg",
  ".jpeg": "image/jpeg",
  ".gif": "image/gif",
  ".webp": "image/webp",
  ".wav": "audio/wav",
  ".mp3": "audio/mpeg",
  ".m4a": "audio/mp4",
  ".ogg": "audio/ogg",
  ".flac": "audio/flac",
  ".pdf": "application/pdf",
};

/** Something that goes with a prompt, shown as a chip. Drafts and queued prompts are stored with these. */
export interface Attachment {
  label: string;
  /** A codicon's name. */
  icon: string;
  /** A small `data:` image. */
  thumbnail?: string | undefined;
  source: Source;
}

export type Source =
  /** Read when the prompt leaves, so a queued prompt carries the file as it is then. */
  | { kind: "file"; path: string }
  | { kind: "folder"; path: string }
  /** Lines count from 1. */
  | { kind: "excerpt"; path: string; startLine: number; endLine: number; text: string }
  /** Text with no file behind it: a terminal's selection, problems, a diff, a conversation. */
  | { kind: "text"; uri: string; text: string }
  /** Pasted bytes, or a block of a prompt that was sent before. */
  | { kind: "block"; block: Content };

export type PromptAccepts = Pick<
  AgentAccepts,
  "image" | "audio" | "embeddedContext" | "binaryTypes" | "mediaDependsOnModel"
>;

/** Why the agent cannot take this at all. What lies on disk can always go as a link, and text as text. */
export function refusalOf({ source }: Attachment, accepts: PromptAccepts): string | undefined {
  return source.kind === "block" ? refusalOfBlock(source.block, accepts) : undefined;
}

export function refusalOfBlock(block: Content, accepts: PromptAccepts): string | undefined {
  if (block.type === "image" && !accepts.image) return "This agent does not take images.";
  if (block.type === "audio" && !accepts.audio) return "This agent does not take audio.";
  if (block.type === "resource" && block.text === undefined) {
    const isRead = accepts.embeddedContext && (accepts.binaryTypes?.includes(block.mimeType ?? "") ?? true);
    if (!isRead) return "This agent does not take files of this type. Mention one with @ to send a link to it.";
  }
  return block.type === "unknown" ? "Content of this type cannot be sent." : undefined;
}

/** What may keep this from the model, although the agent takes it. */
export function cautionOf({ label, source }: Attachment, accepts: PromptAccepts): string | undefined {
  if (!accepts.mediaDependsOnModel) return undefined;
  const block = source.kind === "block" && "mimeType" in source.block ? source.block : undefined;
  const mimeType = (source.kind === "file" ? mimeTypeOf(source.path) : block?.mimeType) ?? "";
  const kind = mimeType === "application/pdf" ? "PDFs" : mediaKind(mimeType)?.replace("image", "images");
  return kind && `This agent passes ${label} on only if the chosen model takes ${kind}.`;
}

export function mimeTypeOf(path: string): string | undefined {
  return MIME_TYPES[/\.\w+$/.exec(path.toLowerCase())?.[0] ?? ""];
}

/** Which block bytes of this type make, if it is no embedded resource. SVG is text to a model. */
export function mediaKind(mimeType: string): "image" | "audio" | undefined {
  if (IMAGE_TYPES.includes(mimeType)) return "image";
  return mimeType.startsWith("audio/") ? "audio" : undefined;
}

/** The most bytes that one block of this kind may hold. */
export function limitOf(kind: "image" | "audio" | "text" | "binary"): number {
  return { image: MAX_IMAGE_BYTES, text: MAX_TEXT_BYTES, audio: MAX_ATTACHMENT_BYTES, binary: MAX_ATTACHMENT_BYTES }[
    kind
  ];
}

export function tooLarge(label: string, bytes: number, limit: number): string {
  const size = (count: number): string => `${Math.ceil((count / MIB) * 100) / 100} MiB`;
  return `${label} is ${size(bytes)}, over the limit of ${size(limit)}.`;
}
