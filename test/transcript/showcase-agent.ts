import { fakeAgent } from "../support/fake-agent.ts";

/** An agent whose prompts each show one side of the transcript. `gates` is a folder for the files that it waits for. */
export function showcaseAgent(gates) {
  return fakeAgent((agent, gates) => {
    const text = (words) => ({ type: "content", content: { type: "text", text: words } });
    const gate = (name) => agent.waitForFile(agent.path.join(gates, name));
    const file = (name) => agent.path.resolve(name);
    const fence = "```";
    const pixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==";
    const block = (content) => agent.update({ sessionUpdate: "agent_message_chunk", content });
    const paragraphs = (from, to) => {
      for (let n = from; n <= to; n++) agent.say(`Paragraph ${n} has **bold** text and \`code\` in it.\n\n`);
    };

    const prompts = {
      async tour() {
        agent.think("The cache is read before it is filled.");
        await gate("answer");
        const steps = { "Find the cause": "completed", "Fix the lookup": "in_progress", "Run the tests": "pending" };
        const entries = Object.entries(steps).map(([content, status]) => ({ content, status, priority: "high" }));
        agent.update({ sessionUpdate: "plan", entries });
        for (const [index, kind] of ["read", "search", "read"].entries()) {
          const locations = [{ path: file("src/cache.ts"), line: 2 }];
          const content = [text(`result ${index}`)];
          agent.tool({
            toolCallId: `r${index}`,
            title: `${kind} ${index}`,
            kind,
            status: "completed",
            locations,
            content,
          });
        }
        const terminal_id = "t";
        agent.tool({
          toolCallId: "run",
          title: "Run the tests",
          kind: "execute",
          status: "failed",
          rawInput: { command: "npm test" },
          content: [{ type: "terminal", terminalId: terminal_id }],
          _meta: {
            terminal_info: { terminal_id },
            terminal_output: { terminal_id, data: "10%\r100%\n\x1b[31mFAIL\x1b[0m cache.test.ts\n" },
            terminal_exit: { terminal_id, exit_code: 1 },
          },
        });
        agent.say("## The cause\n\nThe lookup in `src/cache.ts:3` runs **before** the fill.\n\n- [x] Move the fill\n");
        agent.say(`- [ ] Add a test\n\n${fence}ts\nconst hit = cache.get("key"); // may be stale\n${fence}\n\n`);
        agent.say("| Case | Before | After |\n| --- | --: | --: |\n| cold | 41 ms | 12 ms |\n");
        return { stopReason: "end_turn", usage: { totalTokens: 1500, inputTokens: 1200, outputTokens: 300 } };
      },
      attachments() {
        block({ type: "image", mimeType: "image/png", data: pixel });
        block({ type: "resource", resource: { uri: "file:///notes/plan.txt", text: "embedded words" } });
        block({ type: "resource_link", uri: "https://example.invalid/guide", name: "The guide" });
        agent.update({ sessionUpdate: "something_new" });
        return { stopReason: "max_tokens" };
      },
      markup() {
        agent.say(`${"y".repeat(5000)}\n\n`);
        agent.say("Vec<String> and <style>body{display:none}</style> ![logo](https://example.invalid/a.png) ");
        agent.say(`[run](command:workbench.action.reloadWindow)\n\n${fence}\n${"x".repeat(5000)}\n${fence}\n\n`);
      },
      async stream() {
        paragraphs(1, 100);
        agent.say(`${fence}\n${"wide ".repeat(200)}\n${fence}\n\nSelect these words`);
        await gate("more");
        agent.say(" and more.\n\n");
        paragraphs(101, 200);
        await gate("most");
        paragraphs(201, 20_000);
        agent.say("The last line.");
      },
      async twice() {
        const sample = `See [it][1] and **b\`c\`**:\n\n1. one\n\n   - two\n\n${fence}js\nf("x")\n${fence}\n\na | b\n-|-\n1 | 2\n\n[1]: a.ts`;
        for (const character of sample) {
          agent.say(character);
          await agent.sleep(10);
        }
        agent.think("Once more, in one chunk.");
        agent.say(sample);
      },
      code() {
        agent.say(`${fence}js\n${Array.from({ length: 300 }, (_, n) => `call(${n});\n`).join("")}${fence}`);
      },
      async flood() {
        const content = [text(`first line\n${`${"output ".repeat(15)}\n`.repeat(50_000)}final line`)];
        agent.tool({ toolCallId: "flood", title: "Print a lot", kind: "execute", status: "completed", content });
        await agent.ask({
          toolCallId: "next",
          title: "Clean up",
          kind: "execute",
          rawInput: { command: "make clean" },
        });
      },
      async race() {
        for (let n = 0; !agent.fs.existsSync(agent.path.join(gates, "finish")); n++) {
          agent.say(`Lap ${n} is **quick**.\n\n`.repeat(40));
          await new Promise((resolve) => setTimeout(resolve, 10));
        }
        agent.say("Over the **line**.");
        await gate("rest");
      },
      async edit() {
        const [oldText, newText] = ["three\n", "3\n"];
        const content = [{ type: "diff", path: file("src/cache.ts"), oldText, newText }];
        await agent.ask({ toolCallId: "edit", title: "Edit src/cache.ts", kind: "edit", content });
        agent.fs.writeFileSync(file("src/cache.ts"), "one\ntwo\n3\n");
        agent.toolUpdate({ toolCallId: "edit", status: "completed" });
        agent.say("The third line is a digit now.");
      },
      locked() {
        throw { code: -32000, message: "Authentication required" };
      },
      crash() {
        process.stderr.write("Error: out of memory\n", () => process.exit(3));
        return new Promise(() => {});
      },
    };
    agent.authMethods = [{ id: "account", name: "Log in with an account", description: "Opens your browser." }];
    agent.on("session/new", () => gate("start").then(() => ({ sessionId: agent.sessionId })));
    agent.onPrompt((prompt) => prompts[/\w+$/.exec(prompt.trim())[0]]());
  }, gates);
}
