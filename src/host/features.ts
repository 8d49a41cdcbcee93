import { logged } from "../base/log.ts";
import type { Masker } from "../core/masker.ts";
import type { ToolLocation } from "../core/thread/entries.ts";
import type { AgentCatalog } from "./agents/catalog.ts";
import { showSilence } from "./alerts/silence.ts";
import { type AsideParts, Asides } from "./aside/asides.ts";
import type { Comments } from "./comments/comments.ts";
import { showUncommitted } from "./commit/uncommitted-note.ts";
import { Composer, type ComposerServices } from "./composer/composer.ts";
import { type Draft, newDraft } from "./composer/draft.ts";
import { ourCommands } from "./composer/our-commands.ts";
import { ShellCommands } from "./composer/shell-commands.ts";
import { Continuing } from "./continuing/continuing.ts";
import { EditorTools } from "./editor-tools/editor-tools.ts";
import { NewErrors } from "./editor-tools/new-errors.ts";
import type { Workbench } from "./editor-tools/workbench.ts";
import { noteReplacedTexts } from "./edits/replaced-texts.ts";
import type { Elicitations } from "./elicitation/elicitations.ts";
import { Follower } from "./follow/follow.ts";
import { finishLoading } from "./history/finish-loading.ts";
import { HandOver } from "./history/hand-over.ts";
import { releaseWhenIdle } from "./history/idle-release.ts";
import { Recorder } from "./history/recorder.ts";
import type { OpenedSession, SessionStore } from "./history/store.ts";
import type { McpServers } from "./mcp/mcp-servers.ts";
import { OwnTerminal } from "./own-terminal/own-terminal.ts";
import { Grants } from "./permissions/grants.ts";
import type { Guard } from "./permissions/guard.ts";
import type { PermissionRequests } from "./permissions/requests.ts";
import type { RuleBook } from "./permissions/rule-book.ts";
import { type PromptFileParts, PromptFiles } from "./prompt-files/prompt-files.ts";
import { showPullRequest } from "./pull-request/link.ts";
import { Outliving } from "./relay/outliving.ts";
import type { Relays } from "./relay/relays.ts";
import { gapOf } from "./review/gap.ts";
import type { Review } from "./review/review.ts";
import type { Reviews } from "./review/reviews.ts";
import { Rewind } from "./rewind/rewind.ts";
import { type ConfirmEnding, Running } from "./running/running.ts";
import type { SandboxParts } from "./sandbox/job.ts";
import { SessionSandbox } from "./sandbox/session-sandbox.ts";
import { Goal } from "./sessions/goal.ts";
import { giveGoalItsControls } from "./sessions/goal-controls.ts";
import type { Session, SessionFeatures, SessionInit } from "./sessions/session.ts";
import type { Sessions } from "./sessions/sessions.ts";
import { publishSlices } from "./sessions/slices.ts";
import type { SignIns } from "./sign-in/sign-ins.ts";
import { Terminals } from "./terminals/terminals.ts";
import { TrafficLog } from "./traffic/log.ts";
import { Until } from "./until/until.ts";
import { offerNearLimit } from "./usage/near-limit.ts";
import type { Work } from "./work/work.ts";
import { SessionWorktree } from "./worktrees/session-worktree.ts";

/** What the sessions of a window share. */
export interface Shared
  extends Pick<ComposerServices, "saveFiles" | "unsavedText" | "confirmMode">,
    Pick<AsideParts, "deriveAside">,
    Pick<PromptFileParts, "personalPrompts"> {
  catalog: AgentCatalog;
  masker: Masker;
  store: SessionStore;
  reviews: Reviews;
  requests: PermissionRequests;
  guard: Guard;
  elicitations: Elicitations;
  signIns: SignIns;
  mcp: McpServers;
  rules: RuleBook;
  sandbox: SandboxParts;
  clientVersion: string;
  /** Without an editor there is none, and agents get no tools of it. */
  workbench?: Workbench | undefined;
  commentsOf(work: Work): Comments;
  /** Opens a new session in the place of this one. */
  clear(session: Session, draft: Draft): Promise<void>;
  showLocation(location: ToolLocation): Promise<void>;
  releaseAfterMs(): number;
  confirmEnding: ConfirmEnding;
  relays?: Relays | undefined;
}

export interface Features extends SessionFeatures {
  recorder: Recorder;
  review: Review;
  rewind: Rewind;
  running: Running;
  comments: Comments;
  composer: Composer;
  promptFiles: PromptFiles;
  shell: ShellCommands;
  asides: Asides;
  ownTerminal: OwnTerminal;
  continuing: Continuing;
  until: Until;
  grants: Grants;
  follower: Follower;
  traffic: TrafficLog;
  worktree: SessionWorktree | undefined;
  sandbox: SessionSandbox | undefined;
  newErrors: NewErrors | undefined;
}

export type OpenSession = Session<Features>;
export type OpenSessions = Sessions<Features, SessionInit & { stored?: OpenedSession }>;

/** Builds all that one session does beside talking to its agent. */
export function buildFeatures(session: Session, stored: OpenedSession | undefined, shared: Shared): Features {
  const { catalog, masker, reviews, requests, guard, elicitations, signIns, mcp } = shared;
  const keys = Promise.all([catalog.learnKeys(session.agentId), stored && mcp.learnKeys(session)]).catch(
    logged("A session's keys could not be read"),
  );
  // First, so that it stores whatever the others record as they are built.
  const recorder = new Recorder(session, shared.store, masker, stored);
  for (const event of session.relay?.earlier?.held ?? []) session.record(event);
  const loading = stored && finishLoading(session, stored);
  const review = reviews.join(session, gapOf(session, stored));
  const undoNote = reviews.undoNoteFor(session);
  const handOver = new HandOver(session, masker, review);
  const running = new Running(session, masker, shared.confirmEnding);
  const outliving = new Outliving(session, {
    recorder,
    running,
    masker,
    outliveMs: () => shared.relays?.outliveMs() ?? 0,
  });
  const rewind = new Rewind(session, review, recorder, running);
  const comments = shared.commentsOf(session.work);
  const promptFiles = new PromptFiles(session, shared);
  const ownTerminal = new OwnTerminal(session, catalog, running, () => composer.queue.isSending);
  const asides = new Asides(session, shared);
  const shell = new ShellCommands(session, {
    ...shared,
    saveFiles: () => composer.saveFiles(),
    attach: (output) => composer.attachToNext(output),
  });
  const composer: Composer = new Composer(session, {
    ...shared,
    comments: () => comments.forPrompt((path) => review.label(path), masker),
    rewind: (turnId) => rewind.before(turnId),
    commands: ourCommands({
      clear: (draft) => shared.clear(session, draft),
      shell,
      asides,
      until: (...given) => until.start(...given),
    }),
    expand: (text, agentReady) => promptFiles.expand(text, agentReady),
    whenHere: (signal) => ownTerminal.whenHere(signal),
    unfinishedOutput: () => shell.takeUnfinished(),
  });
  const continuing = new Continuing(session, composer.queue);
  const goal = new Goal(session, () => composer.queue.hasOurs || composer.queue.prompts.length > 0);
  const grants = new Grants(session, requests);
  const follower = new Follower(session, shared.showLocation);
  const traffic = new TrafficLog(masker);
  const sandbox = SessionSandbox.of(session, shared);
  // The editor and its language servers are outside the sandbox.
  const workbench = sandbox ? undefined : shared.workbench;
  const sight = workbench && { ...shared, workbench, session, review };
  const editorTools = sight && new EditorTools(sight, masker);
  const newErrors = sight && new NewErrors(sight, composer);
  const worktree = SessionWorktree.of(session, review);
  const idle = releaseWhenIdle(session, running, shared.releaseAfterMs);
  const until: Until = new Until(session, { catalog, masker, composer, continuing, review, worktree });
  session.onTrace((line) => traffic.add(line));
  const describe = (): void => recorder.describe({ unreviewed: review.files().length > 0 ? review.total : undefined });
  // What the work holds outlives the session.
  const subscriptions = [
    review.onDidChange(describe),
    comments.join(session),
    idle,
    outliving,
    composer.queue,
    showUncommitted(session, review, worktree),
    showPullRequest(session),
    showSilence(session),
  ];
  noteReplacedTexts(session, review, masker);
  offerNearLimit(session);
  publishSlices(session);

  return {
    recorder,
    review,
    rewind,
    running,
    comments,
    composer,
    promptFiles,
    shell,
    asides,
    ownTerminal,
    continuing,
    until,
    grants,
    follower,
    traffic,
    worktree,
    sandbox,
    confine: sandbox?.confine,
    newErrors,
    // The composer has saved the person's files, and the session has recorded the prompt and started the agent.
    steps: {
      beforeSend: [
        () => recorder.flush(),
        (turn) => worktree?.beforeTurn(turn),
        (turn) => sandbox?.beforeTurn(turn),
        (turn) => newErrors?.beginTurn(turn),
        (turn) => review.beginTurn(turn),
        (turn) => handOver.addTo(turn),
        (turn) => continuing.beginTurn(turn),
        (turn) => undoNote.addTo(turn),
        (turn) => composer.queue.addNote(turn),
        giveGoalItsControls(session, (text) => composer.queue.add(newDraft(text))),
        (turn) => goal.beginTurn(turn),
        () => outliving.beforeSend(),
      ],
      onRejoin: [
        (turn) => turn && worktree?.beforeTurn(turn),
        (turn) => turn && review.rejoinTurn(),
        (turn) => turn && continuing.beginTurn(turn),
        () => running.rejoin(),
        () => editorTools?.rejoin(),
      ],
      afterEnd: [
        (turn, end) => continuing.endTurn(turn, end),
        (_, end) => undoNote.turnEnded(end),
        () => sandbox?.afterTurn(),
        () => review.endTurn(),
        (_, end) => worktree?.afterTurn(end.reason),
        (turn) => comments.endTurn(turn),
        (turn) => newErrors?.endTurn(turn),
        (turn, end) => goal.endTurn(turn, end),
      ],
      next: (_, end) => composer.queue.afterTurn(end),
    },
    async outlivesWindow() {
      const goesOn = await outliving.goesOn();
      if (goesOn) review.beforeGap();
      return goesOn;
    },
    loaded: () => Promise.all([keys, loading?.whole()]),
    checkStart: () => ownTerminal.checkHere(),
    async mcpServers(accepts) {
      const { servers, notAllowed } = await mcp.forSession(session, accepts);
      const mcpServers = sandbox?.mcpServers(servers) ?? (await editorTools?.addTo(servers)) ?? servers;
      return { mcpServers, refusedMcpServers: notAllowed };
    },
    worded: sandbox && ((controls) => sandbox.worded(controls)),
    neededValues: sandbox && ((connection) => sandbox.neededValues(connection)),
    signIn: (request) => (sandbox ? sandbox.refuseSignIn() : signIns.signIn(session, request)),
    requestPermission: async (request, signal) =>
      (await editorTools?.answer(request)) ?? requests.ask(session, request, signal),
    elicit: (request, signal) => elicitations.ask(session, request, signal),
    // A confined agent reads and writes by itself, where the sandbox decides.
    files: sandbox ? undefined : (withdrawn) => guard.files(session, review.fileService(), withdrawn),
    terminals: (withdrawn) =>
      running.watch(
        new Terminals({
          cwd: session.cwd,
          confine: sandbox?.confine,
          record: (event) => session.record(event),
          authorize: (request) => guard.checkCommand(session, request, withdrawn()),
          keeper: () => session.relay?.terminals,
        }),
      ),
    dispose: () => {
      for (const each of [...subscriptions, handOver]) each.dispose();
      continuing.dispose();
      running.dispose();
      grants.dispose();
      newErrors?.dispose();
      loading?.dispose();
      return Promise.all([
        worktree?.dispose(),
        asides.close(),
        Promise.all([shell.dispose(), until.dispose()]).then(() => recorder.close()),
        sandbox?.dispose(),
        reviews.leave(session, review),
        editorTools?.dispose(),
      ]);
    },
  };
}
