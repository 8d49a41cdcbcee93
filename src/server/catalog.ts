import { stat } from "node:fs/promises";
import { isAbsolute } from "node:path";
import type { ListSessionsRequest, ListSessionsResponse } from "@agentclientprotocol/sdk/unstable";
import { identityOf, isSameFile } from "../platform/file-identity.ts";
import { invalidParams, unknownSession } from "./errors.ts";
import type { SessionRecord, SessionStore } from "./stores/store.ts";

const PAGE_SIZE = 50;
const MAX_DIRECTORIES = 64;

function requireAbsolute(path: string): void {
  if (!isAbsolute(path)) throw invalidParams(`"${path}" must be an absolute path.`);
}

export async function requireFolders(cwd: string, additionalDirectories: readonly string[] = []): Promise<void> {
  if (additionalDirectories.length > MAX_DIRECTORIES) {
    throw invalidParams(`A session can have at most ${MAX_DIRECTORIES} additional directories.`);
  }
  for (const path of [cwd, ...additionalDirectories]) requireAbsolute(path);
  const found = await stat(cwd).catch(() => undefined);
  if (!found?.isDirectory()) throw invalidParams(`The working directory "${cwd}" is not a folder that exists.`);
}

/** The stored session, which must have begun in `cwd`. */
export async function findSession(store: SessionStore, id: string, cwd: string): Promise<SessionRecord> {
  requireAbsolute(cwd);
  const record = await store.get(id);
  if (!record) throw unknownSession(id);
  if (!isSameFile(record.cwd, cwd)) throw invalidParams(`This session belongs to "${record.cwd}", not to "${cwd}".`);
  return record;
}

/** A cursor is the sort key of the last session of a page, so sessions added or deleted meanwhile shift nothing. */
const keyOf = ({ updatedAt, id }: SessionRecord): string => `${updatedAt} ${id}`;

export async function listSessions(store: SessionStore, request: ListSessionsRequest): Promise<ListSessionsResponse> {
  const { cwd, cursor } = request;
  if (cwd != null) requireAbsolute(cwd);
  const after = cursor == null ? undefined : Buffer.from(cursor, "base64url").toString();
  if (after !== undefined && !/^\d{4}-\S+Z \S+$/.test(after)) {
    throw invalidParams("The cursor is not one that session/list returned.");
  }
  const records = await store.list();
  // Sessions are many and their folders few.
  const wanted = cwd == null ? undefined : identityOf(cwd);
  const folders = new Set(
    [...new Set(records.map((record) => record.cwd))].filter((folder) => !wanted || identityOf(folder) === wanted),
  );
  const matches = records
    .filter((record) => folders.has(record.cwd) && (!after || keyOf(record) < after))
    .sort((a, b) => (keyOf(a) < keyOf(b) ? 1 : -1));
  const page = matches.slice(0, PAGE_SIZE);
  const last = matches.length > PAGE_SIZE ? page.at(-1) : undefined;
  return {
    sessions: page.map(({ id, cwd, additionalDirectories, updatedAt, title }) => ({
      sessionId: id,
      cwd,
      additionalDirectories,
      updatedAt,
      ...(title && { title }),
    })),
    ...(last && { nextCursor: Buffer.from(keyOf(last)).toString("base64url") }),
  };
}
