import * as vscode from "vscode";
import { logged } from "../../base/log.ts";
import { Serial } from "../../base/serial.ts";
import { RecentTexts, sortOutSave, type TextPair } from "../../core/files/recent-texts.ts";
import { normalized } from "../../core/files/text-style.ts";
import { findHunks, splitLines } from "../../core/review/hunks.ts";
import type { UnsavedDocument } from "../../host/files/documents.ts";
import type { Written } from "../../host/files/file-events.ts";
import { realPathNow } from "../../host/files/paths.ts";
import { hashOfText, type UnsavedBase } from "../../host/files/unsaved-bases.ts";
import { ABSENT, type FileState, isRegular, readState, sameState, writeState } from "../../host/review/file-state.ts";
import { decodeLike, diskText } from "./disk-text.ts";
import { allowSaveOver, reload } from "./workarounds.ts";

/**
 * The editor cuts an edit that has no label into smaller ones, and then no longer checks the document's version. A key
 * or a second merge in that moment would garble the line.
 */
const AS_GIVEN = { label: "Merge a change on disk", needsConfirmation: false };

/** A text document, with the text on disk that its unsaved edits build on. */
export class FollowedDocument {
  readonly path: string;
  /** Unknown if the unsaved edits are older than this window, and the one before has left no word of them. */
  #base: string | undefined;
  /** The base before the latest change, while that may be the first key typed and not a reload. */
  #unconfirmed: { base: string | undefined; version: number } | undefined;
  #recent: RecentTexts;
  /** The person typed during the last save. Extensions are then told that the document is clean, which it is not. */
  #typedDuringSave = false;
  /** Its text holds a newer disk text than the editor knows of. */
  #merged = false;
  /** From the start of a save until its report: the base then, and the changes on disk that were merged in since. */
  #saving: { base: string | undefined; merges: TextPair[] } | undefined;
  /** Saves being worked out, and reloads. */
  readonly #serial = new Serial();

  constructor(readonly document: vscode.TextDocument) {
    this.path = realPathNow(document.uri.fsPath);
    // A renamed document opens with its unsaved text, and is said to be dirty only afterwards.
    if (!document.isDirty) this.#takeAsBase();
    this.#recent = new RecentTexts(document.getText());
  }

  /** What the next window needs to go on with the unsaved edits, if there are any. */
  leave(): UnsavedBase | undefined {
    const { document } = this;
    if (!document.isDirty || this.#base === undefined) return undefined;
    return { path: document.uri.fsPath, of: hashOfText(document.getText()), base: this.#base, merged: this.#merged };
  }

  takeUp({ of, base, merged }: UnsavedBase): void {
    if (this.#base !== undefined || !this.document.isDirty || hashOfText(this.document.getText()) !== of) return;
    this.#base = base;
    this.#merged = merged;
  }

  async isUnsaved(): Promise<boolean> {
    await this.#serial.run(() => {}, "save");
    return this.document.isDirty || this.#typedDuringSave;
  }

  /** Whether saving the document would overwrite a change on disk that is not merged into it. */
  async diskIsNewer(): Promise<boolean> {
    await this.#serial.run(() => {}, "save");
    return this.#base !== undefined && (await diskText(this.document)) !== normalized(this.#base);
  }

  snapshot(): UnsavedDocument {
    const { document } = this;
    const { version } = document;
    return {
      text: document.getText(),
      base: this.#base,
      decode: (bytes) => decodeLike(document, bytes),
      save: () => document.save(),
      replace: async (text, base) => {
        const from = normalized(document.getText());
        if (document.version !== version || !(await replaceText(document, text))) return false;
        this.#saving?.merges.push({ from, to: text });
        // The disk may have more that the text lacks, so the editor must still ask at a save.
        if (this.#base === undefined) return true;
        this.#base = base;
        this.#unconfirmed = undefined;
        this.#merged = true;
        if (this.#saving) await this.#avoidSaveConflict();
        return true;
      },
    };
  }

  reload(): Promise<void> {
    return this.#serial.run(async () => void ((await this.isUnsaved()) || (await reload(this.document))), "reload");
  }

  /** The first key that the person types looks like a reload, until the next event says that the document is dirty. */
  changed({ contentChanges }: vscode.TextDocumentChangeEvent): void {
    const { document } = this;
    const { isDirty, version } = document;
    if (contentChanges.length === 0) {
      if (isDirty && this.#unconfirmed?.version === version) this.#base = this.#unconfirmed.base;
      this.#unconfirmed = undefined;
      return;
    }
    this.#recent.edited(contentChanges);
    this.#typedDuringSave = false;
    if (isDirty) this.#unconfirmed = undefined;
    else this.#takeAsBase();
  }

  /** A text that is called clean is the base, and is confirmed as that once the disk is seen to have it. */
  #takeAsBase(): void {
    const { document } = this;
    const unconfirmed = { base: this.#base, version: document.version };
    this.#unconfirmed = unconfirmed;
    const text = document.getText();
    this.#base = text;
    void diskText(document).then((disk) => {
      if (this.#unconfirmed === unconfirmed && disk === normalized(text)) this.#unconfirmed = undefined;
    });
  }

  willSave(event: vscode.TextDocumentWillSaveEvent): void {
    this.#saving = { base: this.#base, merges: [] };
    this.#recent = new RecentTexts(this.document.getText());
    if (this.#merged) event.waitUntil(this.#avoidSaveConflict());
  }

  /** Works out what was saved. With `onSaved`, also in bytes, and over what. */
  didSave(onSaved?: (written: Written) => void): Promise<void> {
    const { document, path } = this;
    const [recent, text, version, now] = [this.#recent, document.getText(), document.version, readState(path)];
    this.#recent = new RecentTexts(text);
    const saving = this.#saving;
    this.#saving = undefined;
    return this.#serial.run(async () => {
      // What is no longer text has been written over since, or is too large to follow.
      const disk = isRegular(now) ? await decodeLike(document, now.bytes).catch(() => undefined) : undefined;
      const saved = disk === undefined || disk === text ? text : recent.nearestTo(disk);
      const base = saving ? saving.base : this.#base;
      const { own, whole } = sortOutSave(saved, saving?.merges ?? []);
      const stateOf = async (each: string): Promise<FileState> => (each === disk ? now : this.#encode(each, now));
      // The save has gone over a change that reached the disk and the document meanwhile.
      if (whole !== saved && saved === disk) {
        const state = await stateOf(whole);
        if (sameState(readState(path), now)) await writeState(path, state);
      }
      this.#base = whole;
      this.#merged &&= saved !== text;
      this.#typedDuringSave = saved !== text && document.version === version;
      if (!onSaved || now.kind === "uncopied") return;
      // Save As makes an empty file first.
      const before = base === undefined ? undefined : base === "" ? ABSENT : await stateOf(base);
      onSaved({ path, before, after: await stateOf(own), by: "person" });
    }, "save");
  }

  async #encode(text: string, like: FileState): Promise<FileState> {
    const { eol, encoding } = this.document;
    const bytes = await vscode.workspace.encode(text.replace(/\r?\n/g, eol === vscode.EndOfLine.CRLF ? "\r\n" : "\n"), {
      encoding,
    });
    return { kind: isRegular(like) ? like.kind : "file", bytes: Buffer.from(bytes) };
  }

  async #avoidSaveConflict(): Promise<void> {
    if (!(await this.diskIsNewer())) await allowSaveOver(this.path).catch(logged("A merged document may not save"));
  }
}

/** Touches only the lines that differ, so that the cursor stays where it is. False if the text has changed meanwhile. */
async function replaceText(document: vscode.TextDocument, text: string): Promise<boolean> {
  const lines = splitLines(text);
  const edit = new vscode.WorkspaceEdit();
  for (const { oldStart, oldEnd, newStart, newEnd } of findHunks(splitLines(normalized(document.getText())), lines)) {
    const range = document.validateRange(new vscode.Range(oldStart, 0, oldEnd, 0));
    edit.replace(document.uri, range, lines.slice(newStart, newEnd).join(""), AS_GIVEN);
  }
  return edit.size === 0 || vscode.workspace.applyEdit(edit);
}
