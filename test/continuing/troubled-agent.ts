import { fakeAgent } from "../support/fake-agent.ts";

/**
 * Passes for Claude. For "task", it writes a file and then meets `trouble`; so do the next `failures - 1` prompts. With
 * the trouble "hang" it waits for a cancel, and with "crash" it dies.
 */
export function troubledAgent(trouble, { failures = 1, acts = true, commands = [], limits = [] } = {}) {
  const agent = fakeAgent(
    (agent, { trouble, failures, acts, commands, limits }) => {
      const count = `${process.argv[1]}.failures`;
      const errors = {
        limit: { message: "Request rejected (429)", data: { errorKind: "rate_limit" } },
        unavailable: { message: "529 Overloaded", data: { errorKind: "server_error" } },
        contextFull: { message: "Prompt is too long" },
        signIn: { code: -32000, message: "Authentication required" },
        unknown: { message: "The moon is in the way (429)" },
      };
      agent.on("initialize", () => ({
        protocolVersion: 1,
        agentInfo: { name: "claude-agent-acp", version: "0" },
        agentCapabilities: { sessionCapabilities: { resume: {} } },
        authMethods: [{ id: "account", name: "Account" }],
      }));
      for (const method of ["session/resume", "authenticate"]) agent.on(method, () => ({}));
      agent.onPrompt(async (text) => {
        agent.update({
          sessionUpdate: "available_commands_update",
          availableCommands: commands.map((name) => ({ name, description: name })),
        });
        for (const limit of limits)
          agent.update({ sessionUpdate: "usage_update", used: 1, size: 9, _meta: { "_claude/rateLimit": limit } });
        agent.fs.appendFileSync(count, "x");
        if (agent.fs.statSync(count).size > failures) return agent.say("Done.");
        if (acts && text === "task") {
          const path = agent.path.resolve("half.txt");
          agent.fs.writeFileSync(path, "half\n");
          const content = [{ type: "diff", path, oldText: null, newText: "half\n" }];
          agent.tool({ toolCallId: "t1", title: "Write half.txt", kind: "edit", status: "completed", content });
        }
        if (trouble === "hang") return agent.cancelled;
        if (trouble === "crash") return agent.sleep(50).then(() => process.exit(9));
        throw errors[trouble];
      });
    },
    { trouble, failures, acts, commands, limits },
  );
  return withPrompts(agent);
}

/** `prompts()` has the person's block of each prompt, and `sent(n)` all of one. */
export function withPrompts(agent) {
  const all = () => agent.received("session/prompt").map(({ prompt }) => prompt.map(({ text }) => text));
  return {
    ...agent,
    prompts: () => all().map((blocks) => (blocks[0].startsWith("/") ? blocks[0] : blocks.at(-1))),
    sent: (index) => all().at(index).join(""),
  };
}
