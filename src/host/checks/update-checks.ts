import { type Content, textOf } from "../../core/content.ts";
import { modeOf } from "../../core/thread/controls.ts";
import { findEntry } from "../../core/thread/thread.ts";
import type { AgentLaunch } from "../agents/catalog.ts";
import { entriesOf, textBy } from "./probe.ts";
import { type CheckRun, ensureSame } from "./run.ts";

const ATTACHMENTS: Content[] = [
  { type: "image", mimeType: "image/png", data: "AP8Q" },
  { type: "audio", mimeType: "audio/wav", data: "AQID" },
  { type: "link", uri: "file:///linked.txt", name: "linked.txt" },
  { type: "resource", uri: "file:///embedded.txt", mimeType: "text/plain", text: "é\r\n" },
  { type: "resource", uri: "file:///embedded.bin", data: "/w==" },
];

/** Has the scripted agent send each kind of update, and looks for each in the thread that a chat would show. */
export async function checkUpdates(run: CheckRun, launch: AgentLaunch): Promise<void> {
  const played = await run.check("The scripted agent plays a turn", async () => {
    const probe = await run.start(launch);
    const sessionId = await probe.answer(probe.connection.newSession(run.setup));
    const turn = await probe.turn(sessionId, [{ type: "text", text: "Play" }, ...ATTACHMENTS]);
    ensureSame(turn.end.reason, "end_turn");
    return { probe, sessionId, ...turn };
  });
  if (!played) return;
  const { probe, sessionId, entries, end } = played;
  const { thread, connection } = probe;
  const { cwd } = run.setup;
  const [tool] = entriesOf(entries, "tool");
  const messages = entriesOf(entries, "message");
  const compaction = findEntry(thread, "compaction", "c")?.entry;
  const subagent = findEntry(thread, "subagent", "child")?.entry;
  const plan = (id: string) => findEntry(thread, "plan", id)?.entry;
  const task = messages.filter(({ parentId }) => parentId === "child").flatMap(({ content }) => content);

  const expectations: [name: string, found: unknown, wanted: unknown][] = [
    ["Message chunks join into the answer", textBy(entries, "agent"), "An answer: é 😀"],
    ["Thought chunks join into the thought", textBy(entries, "thought"), "A thought"],
    [
      "Images, audio, links and resources travel both ways intact",
      messages.flatMap(({ content }) => content).filter(({ type }) => type !== "text"),
      ATTACHMENTS,
    ],
    [
      "A tool call has its title, kind and input",
      [tool?.title, tool?.kind, tool?.input],
      ["Inspect", "fetch", { depth: 1 }],
    ],
    [
      "A tool call's update brings its status, diff, result and location",
      [tool?.status, tool?.content, tool?.locations],
      [
        "completed",
        [
          { type: "diff", path: cwd, oldText: "before", newText: "after" },
          { type: "text", text: "A result" },
        ],
        [{ path: cwd, line: 7 }],
      ],
    ],
    ["A plan has its steps", entriesOf(entries, "plan")[0]?.items?.map(({ text }) => text), ["A step"]],
    ["A plan can be a document", plan("kept")?.markdown, "# A plan"],
    ["A plan can be removed", plan("dropped")?.removed, true],
    ["A notice is shown, and nothing is unknown", entriesOf(entries, "notice").map(({ title }) => title), ["A notice"]],
    [
      "Compaction has its status and summary",
      [compaction?.status, textOf(compaction?.summary ?? [])],
      ["completed", "A summary"],
    ],
    ["A subagent has its title and state", [subagent?.title, subagent?.status], ["A subagent", "completed"]],
    ["A message to a subagent nests under it", textOf(task), "A task, continued"],
    [
      "Commands arrive with their hints",
      thread.commands.map(({ name, hint }) => [name, hint]),
      [["script", "ANYTHING"]],
    ],
    ["A prompt is suggested", thread.suggestions.map(textOf), ["A suggestion"]],
    ["The title arrives", thread.title, "A title"],
    [
      "Usage has tokens, context size and cost",
      thread.usage,
      { used: 12, size: 100, cost: { amount: 0.5, currency: "USD" } },
    ],
    ["The turn's token counts arrive", end.usage, { total: 12, input: 8, output: 4 }],
  ];
  for (const [name, found, wanted] of expectations) await run.check(name, () => ensureSame(found, wanted));

  await run.check("A mode, a select and a toggle can be set, and a wrong value changes nothing", async () => {
    const set = (id: string, value: string | boolean) => probe.answer(connection.setControl(sessionId, id, value));
    await set(modeOf(thread.controls)?.id ?? "", "second");
    await set("size", "large");
    await set("loud", true);
    const wrong = await set("size", "huge").then(
      () => "accepted",
      () => "refused",
    );
    ensureSame([wrong, ...thread.controls.map(({ value }) => value)], ["refused", "second", "large", true]);
  });
}
