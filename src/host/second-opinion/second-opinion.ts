import { resolve } from "node:path";
import { abortable } from "../../core/abort.ts";
import { andMore } from "../../core/and-more.ts";
import { MAX_COMMENT_CHARACTERS, MAX_COMMENT_LINES, MAX_COMMENTS } from "../../core/comments/comment.ts";
import { MAX_TEXT_BYTES } from "../../core/composer/attachment.ts";
import { personsWords } from "../../core/composer/paste.ts";
import { isHeldToReading, isReadOnly, readOnlyMode } from "../../core/controls/read-only-mode.ts";
import { actsUnasked } from "../../core/controls/unasked.ts";
import { requestsIn } from "../../core/history/hand-over.ts";
import type { Masker } from "../../core/masker.ts";
import type { Rule } from "../../core/permissions/rule.ts";
import { type Finding, readFindings } from "../../core/second-opinion/findings.ts";
import { numberedDiff, opinionRequest } from "../../core/second-opinion/request.ts";
import { currentAttempt, isPersonsPrompt } from "../../core/thread/attempts.ts";
import { modeOf, selectedOption } from "../../core/thread/controls.ts";
import { counted, shorten } from "../../core/transcript/excerpts.ts";
import { isInside } from "../../platform/real-path.ts";
import type { AgentCatalog } from "../agents/catalog.ts";
import { wellKnownOf } from "../agents/well-known.ts";
import { currentLines } from "../comments/file-lines.ts";
import { textAttachment } from "../composer/attachments.ts";
import { newDraft } from "../composer/draft.ts";
import type { OpenSession } from "../features.ts";
import type { Documents } from "../files/documents.ts";
import { realOrGiven } from "../files/paths.ts";
import { backgroundOf } from "../history/hand-over.ts";
import type { RuleBook } from "../permissions/rule-book.ts";
import { hunksOnDisk } from "../review/placed-hunks.ts";
import { answerOf } from "../sessions/answer.ts";
import { type DeriveParts, derive } from "../work/derive.ts";

const TASK_CHARACTERS = 20_000;
/** Leaves room in one attachment for the names of the files that do not fit. */
const DIFF_BYTES = MAX_TEXT_BYTES / 2;
const FILES_NAMED = 1000;
const NO_CHANGES: Rule[] = [
  { effect: "deny", kind: "edit" },
  { effect: "deny", kind: "switch_mode" },
  { effect: "ask", kind: "execute" },
];

interface Parts extends DeriveParts {
  documents: Documents;
}

/** The agent cannot be held to reading. */
export class NoReviewer extends Error {}

/** Whether what its open sessions show of an agent leaves it fit for a second opinion. The five that we know are. */
export function mayReview(agentId: string, catalog: AgentCatalog, open: readonly OpenSession[]): boolean {
  if (wellKnownOf(catalog.entryOf(agentId))) return true;
  return open.every(({ agentId: id, live, thread }) => {
    if (id !== agentId || !live) return true;
    const mode = modeOf(thread.controls);
    if (!mode || !(readOnlyMode(mode) ?? mode.options.find(({ asks }) => asks))) return false;
    return !(isReadOnly(selectedOption(mode)) && actsUnasked(thread).length > 0);
  });
}

export interface Opinion {
  /** For the person, in a sentence or two. */
  summary: string;
  /** The labels of the files that changed while it was only to read. */
  changed: string[];
}

/** A session in which another agent reviews the unreviewed changes of `source`. It is not yet asked, nor shown. */
export async function addReviewer(source: OpenSession, agentId: string, parts: Parts): Promise<OpenSession> {
  const name = shorten(`Second opinion: ${source.title}`, 100);
  const reviewer = await derive(parts, source.id, { why: "review", agentId, name });
  await parts.rules.add(NO_CHANGES, "session", reviewer);
  return reviewer;
}

/** Runs the review. Its findings become comments of `source`, which wait there for the person to pick them. */
export async function askOpinion(
  source: OpenSession,
  reviewer: OpenSession,
  parts: Parts,
  signal: AbortSignal,
): Promise<Opinion> {
  const { agentName, features } = reviewer;
  await abortable(reviewer.start(), signal);
  if (!isHeldToReading(reviewer.thread.controls))
    throw new NoReviewer(`Nothing was sent. ${agentName} has no mode that only reads, so choose another agent.`);

  const { masker } = parts.history;
  const changes = await source.work.exclusive("review", () => changesOf(source, reviewer, parts.rules));
  const text = opinionRequest(source.features.review.agentsOf().join(" and "), taskOf(source, masker));
  const request = newDraft(text, [textAttachment("Changes", "git-compare", masker.text(changes))]);
  const end = await features.composer.queue.ask(request, "aside", signal);
  await features.review.settled();

  const findings = readFindings(answerOf(reviewer.thread));
  let [placed, pastLimit] = [0, 0];
  for (const finding of findings) {
    if (source.features.comments.all.length >= MAX_COMMENTS) pastLimit++;
    else if (await addComment(finding, source, agentName, parts.documents)) placed++;
  }
  const summary = [
    end.reason !== "end_turn" && `${agentName} did not finish its review${end.error ? `: ${end.error}` : "."}`,
    (end.reason === "end_turn" || placed > 0) && `${agentName} left ${counted(placed, "finding")} on lines.`,
    pastLimit > 0 && `${pastLimit} more did not fit, since a session holds ${MAX_COMMENTS} comments.`,
    `Its whole answer is in the session "${reviewer.title}".`,
  ];
  return { summary: summary.filter(Boolean).join(" "), changed: features.review.files().map(({ label }) => label) };
}

/** What the person asked for, also of the agents before this one. If that is long, its start and its end. */
function taskOf({ thread, saved }: OpenSession, masker: Masker): string {
  const prompts = currentAttempt(thread.entries)
    .filter(isPersonsPrompt)
    .map(({ content }) => personsWords(content));
  const all = masker.text([...new Set([...requestsIn(backgroundOf(saved.all())), ...prompts])].join("\n\nThen:\n"));
  const half = TASK_CHARACTERS / 2;
  return all.length > TASK_CHARACTERS ? `${all.slice(0, half)}\n…\n${all.slice(-half)}` : all;
}

/** The text of a file that git ignores, or that a rule names, stays here. The reviewer has the rules of its source. */
async function changesOf(
  { features: { review } }: OpenSession,
  reviewer: OpenSession,
  rules: RuleBook,
): Promise<string> {
  const files = review.files();
  const parts: string[] = [];
  const isOrdinary = await review.ordinaryFiles();
  let room = DIFF_BYTES;
  async function isPrivate(path: string): Promise<boolean> {
    const paths = review.pathsOf(path);
    const named = await Promise.all(paths.map((each) => rules.names(reviewer, each)));
    return named.includes(true) || !paths.every(isOrdinary);
  }
  // A rename with edits is only a guess, so any file that is new or was so renamed may be a private one.
  let mayHaveMoved = false;
  const guessed = new Set(files.flatMap(({ path, from, added, removed }) => (from && added + removed > 0 ? path : [])));
  for (const { path, status } of files)
    mayHaveMoved ||= (status === "deleted" || guessed.has(path)) && (await isPrivate(path));
  for (const { path, label, status, from } of files.slice(0, FILES_NAMED)) {
    const isWithheld = (mayHaveMoved && (status === "created" || guessed.has(path))) || (await isPrivate(path));
    const sides = isWithheld ? undefined : await hunksOnDisk(review, path, (bytes) => Buffer.from(bytes).toString());
    const diff = sides ? numberedDiff(sides.before, sides.after) : "(not shown)";
    const fits = Buffer.byteLength(diff) <= room;
    if (fits) room -= Buffer.byteLength(diff);
    parts.push(
      `${label} (${from ? `renamed from ${from.label}` : status})\n${fits ? diff : "(too long to show: read the file)"}`,
    );
  }
  if (files.length > FILES_NAMED) parts.push(andMore(files.length - FILES_NAMED, "files"));
  return parts.join("\n\n");
}

/** False if the finding names no line of a file in the session's folders. */
async function addComment(
  finding: Finding,
  source: OpenSession,
  author: string,
  documents: Documents,
): Promise<boolean> {
  const { review, comments } = source.features;
  const { first, last, text } = finding;
  // Models often give only a file's name.
  const [named, another] = review.files().filter(({ label }) => `/${label}`.endsWith(`/${finding.path}`));
  const path = named && !another ? named.path : await realOrGiven(resolve(source.cwd, finding.path));
  const folders = await Promise.all(source.folders.map(realOrGiven));
  const lines = folders.some((folder) => isInside(path, folder)) ? await currentLines(path, documents) : undefined;
  const count = lines ? lines.length - Number(lines.at(-1) === "") : 0;
  if (first < 1 || first > count || source.isClosed) return false;
  const end = Math.min(last, count, first - 1 + MAX_COMMENT_LINES);
  await comments.add({ path, start: first - 1, end, body: shorten(text, MAX_COMMENT_CHARACTERS - 1), author });
  return true;
}
