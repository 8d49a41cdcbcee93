import { randomUUID } from "node:crypto";
import { logged } from "../../base/log.ts";
import { Serial } from "../../base/serial.ts";
import { anchorAt, followLines, moveAnchor } from "../../core/comments/anchor.ts";
import {
  type Comment,
  MAX_COMMENT_CHARACTERS,
  MAX_COMMENT_LINES,
  MAX_COMMENTS,
  sameLines,
} from "../../core/comments/comment.ts";
import { describeComments } from "../../core/comments/prompt.ts";
import type { Content } from "../../core/content.ts";
import { Emitter } from "../../core/emitter.ts";
import { findHunks } from "../../core/review/hunks.ts";
import { isInside } from "../../platform/real-path.ts";
import type { Documents } from "../files/documents.ts";
import type { Session } from "../sessions/session.ts";
import type { Turn } from "../sessions/turn.ts";
import { currentLines } from "./file-lines.ts";

export interface NewComment {
  path: string;
  /** From 0, and `end` is exclusive. They count in `shown`, if that is given, and otherwise in the file. */
  start: number;
  end: number;
  /** The version of the file that it was written on, such as a side of a diff. */
  shown?: string[] | undefined;
  body: string;
  author?: string | undefined;
}

/** The comments on lines that are meant for one session's agent. */
export class Comments {
  #all: readonly Comment[];
  readonly #changed = new Emitter();
  readonly onDidChange = this.#changed.on;
  /** By path: the file as its anchors last saw it. */
  readonly #seen = new Map<string, string[]>();
  readonly #reads = new Serial();
  /** The block that carries comments in the prompt that is leaving, or in the running turn. */
  readonly #carried = new Map<Content, readonly Comment[]>();

  constructor(
    private readonly session: Session,
    private readonly documents: Documents,
    private readonly labelOf: (path: string) => string,
  ) {
    this.#all = session.saved.get("comments.v1") ?? [];
    this.#publish();
    // The files may have changed since, and a turn that had comments did not outlive its window.
    if (this.#all.length > 0) void this.endTurn().catch(logged("Comments could not be brought up to date"));
    session.onEvent((event) => {
      if (event.type !== "prompt") return;
      for (const { id, anchor } of event.content.flatMap((block) => this.#carried.get(block) ?? []))
        this.update(id, { state: "sent", sentOn: anchor.lines });
    });
  }

  get all(): readonly Comment[] {
    return this.#all;
  }

  /** A finding of an agent's waits until the person picks it. */
  add({ path, start, end, shown, body, author }: NewComment): Promise<Comment> {
    return this.#reads.run(async () => {
      if (this.#all.length >= MAX_COMMENTS)
        throw new Error(`A session holds ${MAX_COMMENTS} comments. Resolve some first.`);
      if (end - start > MAX_COMMENT_LINES)
        throw new Error(`A comment can be on ${MAX_COMMENT_LINES} lines. Select fewer.`);
      checkLength(body);
      const file = await this.#follow(path);
      const anchor = anchorAt(file, ...followLines(start, end, shown ? findHunks(shown, file) : []));
      const writtenOn = (shown ?? file).slice(start, end);
      const comment: Comment = {
        id: randomUUID(),
        path,
        anchor,
        body,
        author,
        writtenOn,
        state: author ? "held" : "pending",
      };
      this.#store([...this.#all, comment]);
      return comment;
    });
  }

  update(id: string, changes: Partial<Pick<Comment, "body" | "state" | "sentOn">>): void {
    checkLength(changes.body ?? "");
    this.#store(this.#all.map((comment) => (comment.id === id ? { ...comment, ...changes } : comment)));
  }

  /** These go with the next prompt, and any other that would have is held back. */
  pick(ids: readonly string[]): void {
    const stateOf = ({ id, state }: Comment): Comment["state"] =>
      ids.includes(id) ? "pending" : state === "pending" ? "held" : state;
    this.#store(this.#all.map((comment) => ({ ...comment, state: stateOf(comment) })));
  }

  remove(id: string): void {
    this.#store(this.#all.filter((comment) => comment.id !== id));
  }

  /** Follows a file, or a folder's files, to a new name. */
  move(from: string, to: string): void {
    const rename = (path: string): string => (isInside(path, from) ? to + path.slice(from.length) : path);
    this.#store(this.#all.map((comment) => ({ ...comment, path: rename(comment.path) })));
  }

  /** Brings the comments on one file, or on all, to where their lines are now. */
  refresh(only?: string): Promise<void> {
    return this.#reads.run(async () => {
      for (const path of new Set(this.#all.map(({ path }) => path)))
        if ((only ?? path) === path) await this.#follow(path);
    });
  }

  /** For the prompt that is leaving. Its comments count as sent once it is in the transcript. */
  async blocks(): Promise<Content[]> {
    if (!this.#all.some(isPending)) return [];
    await this.refresh();
    const pending = this.#all.filter(isPending);
    const block: Content = { type: "text", text: describeComments(pending, this.labelOf) };
    this.#carried.set(block, pending);
    return [block];
  }

  /** Says of each comment that was sent whether its lines changed. One that the agent never had waits again. */
  async endTurn(turn?: Turn): Promise<void> {
    for (const { id } of turn?.undelivered.flat().flatMap((block) => this.#carried.get(block) ?? []) ?? [])
      this.update(id, { state: "pending", sentOn: undefined });
    this.#carried.clear();
    await this.refresh();
    const judged = (comment: Comment): Comment => {
      if (comment.state !== "sent") return comment;
      return { ...comment, state: sameLines(comment.sentOn ?? [], comment.anchor.lines) ? "unchanged" : "changed" };
    };
    this.#store(this.#all.map(judged));
  }

  async #follow(path: string): Promise<string[]> {
    const file = await currentLines(path, this.documents);
    const before = this.#seen.get(path);
    const edits = before && findHunks(before, file ?? []);
    this.#seen.set(path, file ?? []);
    if (edits?.length !== 0)
      this.#store(this.#all.map((comment) => (comment.path === path ? moved(comment, file ?? [], edits) : comment)));
    return file ?? [];
  }

  #store(comments: readonly Comment[]): void {
    if (JSON.stringify(comments) === JSON.stringify(this.#all)) return;
    this.#all = comments;
    for (const path of this.#seen.keys())
      if (!comments.some((comment) => comment.path === path)) this.#seen.delete(path);
    this.session.saved.set("comments.v1", comments.length > 0 ? [...comments] : undefined);
    this.#publish();
    this.#changed.emit();
  }

  #publish(): void {
    const held = this.#all.filter(({ state }) => state === "held").length;
    this.session.view.set("comments", { pending: this.#all.filter(isPending).length, held });
  }
}

function isPending({ state }: Comment): boolean {
  return state === "pending";
}

function checkLength(body: string): void {
  if (body.length > MAX_COMMENT_CHARACTERS)
    throw new Error(`A comment can have ${MAX_COMMENT_CHARACTERS.toLocaleString("en")} characters. Shorten it.`);
}

/** Lines that were gone can come back, as after an undo or a cut and paste, so they are looked for by their text. */
function moved(comment: Comment, file: string[], edits: ReturnType<typeof findHunks> | undefined): Comment {
  const { anchor, writtenOn } = comment;
  const back = anchor.lines.length === 0 ? moveAnchor({ ...anchor, lines: writtenOn }, file) : undefined;
  return { ...comment, anchor: back && sameLines(back.lines, writtenOn) ? back : moveAnchor(anchor, file, edits) };
}
