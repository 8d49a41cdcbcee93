// Each workload yields the updates of one turn. A number in their place is a time to wait for.
import { randomBytes } from "node:crypto";
import { join } from "node:path";

const CHUNK = 40;
const fence = "```";

export const say = (text, sessionUpdate = "agent_message_chunk") => ({
  sessionUpdate,
  content: { type: "text", text },
});

/** About 400 characters with a heading, emphasis, a list, code and a table. */
const section = (n) => `## Part ${n}

The queue in \`src/queue${n}.ts\` is drained **after** it is closed, so worker ${n} finds an empty list and waits until the job times out.

- Drain it ahead of the close
- Hold the *last* job until the lock frees

${fence}ts
export function nextJob${n}(name: string): number | undefined {
  const job = queue.get(name);
  return job?.dueTime < Date.now() ? job.value : undefined;
}
${fence}

| load | before | after |
| --- | --- | --- |
| idle ${n} | 37 ms | 15 ms |

`;

/** At least `count` chunks, up to the end of a section. */
function* chunks(count) {
  for (let n = 1, made = 0; made < count; n++) {
    const text = section(n);
    for (let at = 0; at < text.length; at += CHUNK, made++) yield text.slice(at, at + CHUNK);
  }
}

/** Every tenth call is an edit with a diff, and the rest are reads with 2 kB of text. */
function* toolCall(n) {
  const toolCallId = `call-${n}`;
  const path = join(process.cwd(), "src", `queue${n}.ts`);
  const kind = n % 10 === 0 ? "edit" : "read";
  const result =
    kind === "edit"
      ? { type: "diff", path, oldText: section(n), newText: section(n).replace("empty", "whole") }
      : { type: "content", content: { type: "text", text: `text from file ${n}\n`.repeat(100) } };
  const title = `${kind} queue${n}.ts`;
  yield { sessionUpdate: "tool_call", toolCallId, title, kind, status: "pending", locations: [{ path }] };
  yield { sessionUpdate: "tool_call_update", toolCallId, status: "in_progress" };
  yield { sessionUpdate: "tool_call_update", toolCallId, status: "completed", content: [result] };
}

export const workloads = {
  *burst(count) {
    for (const text of chunks(count)) yield say(text);
  },

  /** Every 20th chunk carries the time at which it was sent, unless that would break its Markdown. */
  *paced(rate, seconds) {
    const start = Date.now();
    let sent = 0;
    for (const text of chunks(rate * seconds)) {
      yield start + (sent++ * 1000) / rate;
      yield say(sent % 20 === 0 && !/[`|]/.test(text) ? `${text} MARK${Date.now()}X ` : text);
    }
  },

  *tools(count) {
    for (let n = 1; n <= count; n++) yield* toolCall(n);
  },

  *history(turns) {
    for (let n = 1; n <= turns; n++) {
      yield say(`Why is worker ${n} stuck?`, "user_message_chunk");
      yield* toolCall(n);
      yield say(section(n));
    }
  },

  /** A command's live output, in parts of 10 kB. */
  *output(megabytes) {
    const call = { toolCallId: "output", title: "Print a lot", kind: "execute", status: "in_progress" };
    const terminal = { terminal_id: "output" };
    const content = [{ type: "terminal", terminalId: "output" }];
    yield { sessionUpdate: "tool_call", ...call, content, _meta: { terminal_info: terminal } };
    for (let n = 0; n < megabytes * 100; n++) {
      const data = `\x1b[32mok\x1b[0m ${String(n).padEnd(87, ".")}\n`.repeat(100);
      yield {
        sessionUpdate: "tool_call_update",
        toolCallId: "output",
        _meta: { terminal_output: { ...terminal, data } },
      };
    }
    yield { sessionUpdate: "tool_call_update", toolCallId: "output", status: "completed" };
  },

  /** Every line of a file changes. */
  *diff(lines) {
    const file = (word) => Array.from({ length: lines }, (_, n) => `${word} line ${n}\n`).join("");
    const content = [
      { type: "diff", path: join(process.cwd(), "large.txt"), oldText: file("old"), newText: file("new") },
    ];
    yield {
      sessionUpdate: "tool_call",
      toolCallId: "diff",
      title: "Rewrite",
      kind: "edit",
      status: "completed",
      content,
    };
  },

  /** Screenshots from a tool, each different, of 1 MB before base64. */
  *images(count) {
    const pixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==";
    for (let n = 0; n < count; n++) {
      const data = Buffer.concat([Buffer.from(pixel, "base64"), randomBytes(1e6)]).toString("base64");
      const content = [{ type: "content", content: { type: "image", mimeType: "image/png", data } }];
      yield { sessionUpdate: "tool_call", toolCallId: `shot-${n}`, title: "Screenshot", status: "completed", content };
    }
  },

  /** A code block that never closes. */
  *fence(lines) {
    yield say(`${fence}ts\n`);
    for (let n = 0; n < lines; n++) yield say(`const value${n} = compute("key", ${n});\n`);
  },
};
