import { createHash } from "node:crypto";
import { existsSync, readFileSync, realpathSync, renameSync, rmSync, watchFile, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { withoutBom } from "../base/bom.ts";
import type { SharedSignIn } from "../platform/sandbox-job.ts";
import { readAgentsFile } from "./agents-file.ts";
import { renewedFrom, tokensOf } from "./renewal.ts";
import { say } from "./runtime.ts";

const INTERVAL_MS = 250;
const MOST_BYTES = 1_000_000;

const parse = (text: string | undefined): unknown => text && JSON.parse(withoutBom(text));
const stampOf = (signIn: unknown): string => createHash("sha256").update(tokensOf(signIn).join()).digest("hex");
const textOf = (file: string): string | undefined => (existsSync(file) ? readFileSync(file, "utf8") : undefined);

/**
 * Gives the agent a copy of the person's sign-in, and keeps the two in step until this process ends. A refresh token
 * works only once, so whichever side renews it, the other needs the new one.
 */
export function shareSignIn(signIn: SharedSignIn): void {
  const attempt = (step: () => void): void => {
    try {
      step();
    } catch (error) {
      // Either file may be half written, and is looked at again when it changes. A parser's message would quote it.
      if (!(error instanceof SyntaxError)) say(`The sandbox did not pass on a sign-in. ${(error as Error).message}`);
    }
  };
  const update = (): void => attempt(() => bringInStep(signIn));
  for (const file of [signIn.original, signIn.copy]) watchFile(file, { interval: INTERVAL_MS }, update);
  process.on("exit", update);
  // A runner that was killed may have left a renewal. Whatever else the copy has is dropped.
  update();
  attempt(() => handIn(signIn, textOf(signIn.original)));
}

function bringInStep(signIn: SharedSignIn): void {
  const text = textOf(signIn.original);
  const original = parse(text);
  const stamp = stampOf(original);
  // The person has signed in or out, or an agent outside has renewed it.
  if (stamp !== textOf(signIn.stamp)) {
    handIn(signIn, text);
    return;
  }
  const renewed = renewedFrom(original, parse(readCopy(signIn)));
  if (stampOf(renewed) === stamp) return;
  // As the agents do, this writes through a link.
  replace(realpathSync(signIn.original), JSON.stringify(renewed, null, 2));
  replace(signIn.stamp, stampOf(renewed));
}

function handIn(signIn: SharedSignIn, text: string | undefined): void {
  requireOwnFolder(signIn);
  if (text === undefined) rmSync(signIn.copy, { force: true });
  else replace(signIn.copy, text, signIn.stamp);
  replace(signIn.stamp, stampOf(parse(text)));
}

function readCopy(signIn: SharedSignIn): string | undefined {
  requireOwnFolder(signIn);
  return existsSync(signIn.copy) ? readAgentsFile(signIn.copy, MOST_BYTES) : undefined;
}

function requireOwnFolder({ copy }: SharedSignIn): void {
  if (realpathSync(dirname(copy)) !== dirname(copy)) throw new Error(`${dirname(copy)} is behind a link.`);
}

/** It is written next to `beside`, where the agent cannot write. A link at `file` is replaced, and not followed. */
function replace(file: string, text: string, beside = file): void {
  const part = `${beside}.${process.pid}`;
  writeFileSync(part, text, { mode: 0o600 });
  renameSync(part, file);
}
