import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "../../support/sessions.ts";
import { openWindow } from "../../support/window.ts";
import { git, writeFiles } from "../workspace.ts";

export const linesOf = (content = "") => content.split("\n").slice(0, -1);
export const textOf = (lines) => lines.map((line) => `${line}\n`).join("");

/**
 * The real review of two sessions, on a real repository. The agents and the editor are played by the test, so that it
 * decides the order of all they do.
 */
export class World {
  root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "acp modél ")));
  cwd = join(this.root, "project");
  storage = join(this.root, "storage");
  /** The documents with unsaved text, by path. */
  documents = new Map();
  asked = [];
  answers = {};
  /** Called whenever review asks about a document, which it does around each file that it writes. */
  onDocumentAsked = () => {};
  #serial = 0;
  #windows = 0;

  constructor(files, snapshotSpacing) {
    this.snapshotSpacing = snapshotSpacing;
    writeFiles(this.cwd, files);
    git(this.cwd, "init", "--quiet", "--template=");
    this.commit();
    this.open();
  }

  commit() {
    git(this.cwd, "add", "--all");
    git(this.cwd, "commit", "--quiet", "--allow-empty", "-m", "Work");
  }

  /** As a window does when it opens. */
  open() {
    const ask = (kind) => async (question) => {
      const shown = question.files?.map((file) => file.texts().yours) ?? [question.yours];
      this.asked.push({ kind, shown: shown.flatMap(linesOf), answer: this.answers[kind] });
      return this.answers[kind];
    };
    const questions = Object.fromEntries(
      ["overlap", "overlaps", "unnamed", "earlierTurn"].map((kind) => [kind, ask(kind)]),
    );
    const documents = {
      unsaved: async (path) => this.onDocumentAsked() ?? (this.documents.has(path) ? this.#document(path) : undefined),
      open: async (path) => this.#document(path),
      reloaded: async () => {},
    };
    // Only review's records outlive a window here, so each window stores its transcripts apart.
    const root = join(this.root, `transcripts ${++this.#windows}`);
    const { storage: checkpoints, snapshotSpacing } = this;
    this.window = openWindow({ root, checkpoints, questions, documents, snapshotSpacing });
    this.reviews = this.window.reviews;
    this.sessions = ["one", "two"].map((id) => {
      const session = this.window.sessions.add({ agentId: "agent", cwd: this.cwd, id });
      const note = this.reviews.undoNoteFor(session);
      const played = { id, session, review: session.features.review, note, turn: undefined };
      Object.defineProperty(session, "live", { value: { connection: {} } });
      Object.defineProperty(session, "hearsNewWork", { value: true });
      Object.defineProperty(session, "turn", { get: () => played.turn });
      return played;
    });
  }

  #document(path) {
    const { base = this.read(path), text: now = base } = this.documents.get(path) ?? {};
    const replace = async (next, nextBase) => {
      if (next === nextBase) this.documents.delete(path);
      else this.documents.set(path, { base: nextBase, text: next });
      return true;
    };
    return { base, text: now, replace, decode: async (bytes) => Buffer.from(bytes).toString() };
  }

  /** Resolves to the turn, and the note that goes with its prompt. */
  async beginTurn(played) {
    const turn = {
      id: `turn ${++this.#serial}`,
      prompt: { content: text("Work") },
      context: [],
      signal: new AbortController().signal,
      state: { is: "sent" },
    };
    played.turn = turn;
    await played.review.beginTurn(turn);
    await played.note.addTo(turn);
    return turn.context[0]?.text ?? "";
  }

  async endTurn(played) {
    played.note.turnEnded({ reason: "end_turn" });
    await played.review.endTurn();
    played.turn = undefined;
  }

  report({ session }, path, diff) {
    const call = { type: "tool", id: `call ${++this.#serial}`, title: "Edit", kind: "edit", status: "completed" };
    session.record({ ...call, content: [{ type: "diff", path, ...diff }] });
  }

  paths = () => fs.readdirSync(this.cwd).flatMap((name) => (name === ".git" ? [] : join(this.cwd, name)));
  read = (path) => (fs.existsSync(path) ? fs.readFileSync(path, "utf8") : undefined);
  disk = () => Object.fromEntries(this.paths().map((path) => [path, this.read(path)]));
  /** The files as the person sees them. */
  view = () => ({ ...this.disk(), ...Object.fromEntries([...this.documents].map(([path, { text }]) => [path, text])) });

  async idle() {
    // One session's job can give the other one.
    for (let pass = 0; pass < 2; pass++) for (const { review } of this.sessions) await review.settled();
  }

  /** The watcher reports, and each session looks at once. */
  async notice() {
    for (const { review } of this.sessions) await (review.tracker.open ? review.scan() : review.refresh());
    await this.idle();
  }

  /** What a killed editor would leave now. The function that it gives goes on from there, in a new window. */
  kill() {
    const [records, copy] = [join(this.storage, "sessions"), join(this.root, `killed ${++this.#serial}`)];
    fs.mkdirSync(records, { recursive: true });
    fs.cpSync(records, copy, { recursive: true, filter: (name) => !/\.\d+$/.test(name) });
    const [disk, documents] = [this.disk(), new Map(this.documents)];
    return async (whileClosed = () => {}) => {
      await this.#shut();
      fs.rmSync(records, { recursive: true });
      fs.rmSync(join(this.storage, "turns"), { recursive: true, force: true });
      fs.renameSync(copy, records);
      for (const path of this.paths()) if (!(path in disk)) fs.rmSync(path);
      for (const [path, content] of Object.entries(disk))
        if (this.read(path) !== content) fs.writeFileSync(path, content);
      this.documents = documents;
      whileClosed();
      this.open();
      await this.idle();
    };
  }

  async #shut() {
    this.reviews.dispose();
    await this.idle();
    for (const played of this.sessions) played.turn = undefined;
    await this.window.close();
  }

  async close() {
    await this.#shut();
    fs.rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
  }
}
