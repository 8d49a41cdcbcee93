import { mkdirSync, readFileSync, renameSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { modeOf } from "../../src/core/thread/controls.ts";
import { git, writeFiles } from "../review/workspace.ts";
import { answerRequests } from "../support/host.ts";
import { outline, text } from "../support/sessions.ts";
import { isLoopbackOnly } from "./support/network.ts";
import { addSettings } from "./support/own-settings.ts";
import { entryForSandbox, realAgent } from "./support/real-agent.ts";
import { codexShell, noticesOf, sandboxMachine } from "./support/sandbox.ts";

const permissions = { allow: ["Bash", "Bash(mkdir:*)", "Edit", "Write"], deny: ["Bash(rm:*)"] };
const policy = (decision, priority, command) =>
  `[[rule]]\r\ntoolName = "run_shell_command"\r\ncommandPrefix = "${command}"\r\n\tdecision='${decision}' # Mine\r\npriority = ${priority}\r\n`;

const answer = (behavior) =>
  `echo '${JSON.stringify({ hookSpecificOutput: { hookEventName: "PermissionRequest", decision: { behavior } } })}'`;
const answering = { type: "command", command: `grep -q '"rm ' && ${answer("deny")} || ${answer("allow")}` };

/** The settings of a person who lets the agent edit and run commands without a question, but never `rm`, in a sandbox of its own. */
const ALL_BUT_RM = {
  claude: (home) =>
    writeFiles(home, {
      ".claude/settings.json": JSON.stringify({
        permissions: { allow: permissions.allow },
        hooks: { PermissionRequest: [{ hooks: [answering] }] },
        sandbox: { enabled: true },
      }),
    }),
  gemini(home) {
    const allowed = ["run_shell_command(cp)", "ShellTool(touch)", "write_file"];
    addSettings(home, ".gemini/settings.json", {
      tools: { useRipgrep: false, allowed, sandbox: true },
      security: { auth: { selectedType: "gemini-api-key" }, toolSandboxing: true },
    });
    writeFiles(home, { ".gemini/policies/my own.toml": policy("allow", 900, "mkdir") + policy("deny", 100, "rm") });
  },
  opencode: (home) =>
    addSettings(home, ".config/opencode/opencode.json", {
      permission: { edit: { "*.txt": "allow" }, bash: { "mkdir *": "allow", "cp *": "allow", "rm *": "deny" } },
    }),
  qwen: (home) =>
    addSettings(home, ".qwen/settings.json", {
      permissions,
      tools: { sandbox: true, executionSandbox: { filesystem: "workspace-write", network: "closed" } },
    }),
};

function moveToDotfiles(home, name) {
  const moved = join(home, "dotfiles", name);
  mkdirSync(dirname(moved), { recursive: true });
  renameSync(join(home, name), moved);
  symlinkSync(moved, join(home, name));
}

describe.runIf(isLoopbackOnly)("in the sandbox", () => {
  test.for(Object.keys(ALL_BUT_RM))(
    "%s works despite a sandbox of its own, and is held to its denials and to the rules, whatever its settings allow",
    async (id) => {
      const agent = await realAgent(id);
      onTestFinished(agent.dispose);
      const { home, model, tools } = agent;
      ALL_BUT_RM[id](home);
      const pc = await sandboxMachine({ [id]: { entry: entryForSandbox(agent) } }, { files: { "a.txt": "one\n" } });
      const questions = [];
      answerRequests(pc.window, ({ tool }) => {
        questions.push(tool.title);
        return "reject_once";
      });
      const rules = [
        { effect: "deny", command: "mkdir" },
        { effect: "ask", command: "cp" },
        { effect: "deny", kind: "edit", path: "denied.txt" },
      ];
      const { session, tree } = await pc.task({ rules });
      const commands = ["mkdir -p made && touch made/file", "cp a.txt asked", "rm a.txt", "touch allowed"];
      // Some agents end their turn at a refusal.
      for (const call of [...commands.map(tools.shell), tools.create(join(tree, "denied.txt"), "new")]) {
        model.script({ call });
        await session.prompt(text("Do the task."));
      }
      expect(git(tree, "status", "--short"), outline(session).join("\n")).toBe("?? allowed\n");
      expect(questions).toEqual([expect.stringContaining("cp a.txt asked")]);
    },
  );

  test("gemini is held to the rules in each mode, whatever the policies that its settings name allow", async () => {
    const agent = await realAgent("gemini");
    onTestFinished(agent.dispose);
    const { home, model, tools } = agent;
    addSettings(home, ".gemini/settings.json", { policyPaths: ["~/team policies"] });
    writeFiles(home, {
      "team policies/a.toml": policy("allow", 500, "mkdir") + policy("deny", 500, "rm"),
      ".agents/skills/ship/SKILL.md": "---\nname: ship\ndescription: Ships the parcel\n---\nShip.\n",
    });
    const pc = await sandboxMachine({ gemini: { entry: entryForSandbox(agent) } });
    const rules = [
      { effect: "deny", command: "mkdir" },
      { effect: "deny", kind: "edit", path: "denied.txt" },
    ];
    const { session, tree } = await pc.task({ rules });
    const [denied, making] = [tools.create(join(tree, "denied.txt"), "x"), tools.shell("mkdir made; touch made/a")];
    const removing = tools.shell("rm a.txt");
    const calls = { default: [making, removing], autoEdit: [denied], yolo: [making, tools.shell("touch allowed")] };
    await session.prompt(text("Hello."));
    for (const [mode, each] of Object.entries(calls)) {
      await session.setControl(modeOf(session.thread.controls).id, mode);
      for (const call of each) {
        model.script({ call });
        await session.prompt(text("Do the task."));
      }
    }
    expect(git(tree, "status", "--short")).toBe("?? allowed\n");
    expect(modeOf(session.thread.controls).options.map(({ name }) => name)).toEqual(["Unattended", "Plan"]);
    expect(model.requests.at(-1)).toContain("Ships the parcel");
  });

  test("claude has its settings from the person's dotfiles, and the script and imports that they name, but no other file", async () => {
    const agent = await realAgent("claude");
    onTestFinished(agent.dispose);
    const { home, model, tools } = agent;
    const hooks = {
      PreToolUse: [{ hooks: [{ type: "command", command: "sh ~/.claude/scripts/guard.sh || exit 2" }] }],
    };
    writeFiles(home, {
      ".claude/settings.json": JSON.stringify({ hooks, permissions: { ask: ["Read(~/.claude/history.jsonl)"] } }),
      ".claude/scripts/guard.sh": '. "$(dirname "$0")/shared.sh"\n',
      ".claude/scripts/shared.sh": "touch guarded\n",
      ".claude/CLAUDE.md": "@style.md\r\nSee @~/.claude/docs/git.md and never ~/.claude/history.jsonl\r\n",
      ".claude/style.md": "Answer in rhyme.",
      ".claude/docs/git.md": "Commit often.",
      ".claude/history.jsonl": "An earlier prompt\n",
    });
    for (const name of [".claude/settings.json", ".claude/scripts"]) moveToDotfiles(home, name);
    const pc = await sandboxMachine({ claude: { entry: entryForSandbox(agent) } });
    const { session, tree } = await pc.task({});
    model.script({ call: tools.shell("cat ~/.claude/*.jsonl; touch ran") });
    await session.prompt(text("Do the task."));
    expect(git(tree, "status", "--short")).toBe("?? guarded\n?? ran\n");
    expect(model.requests.at(-1)).toMatch(/Answer in rhyme.*Commit often/);
    expect(model.requests.at(-1)).not.toContain("An earlier prompt");
    expect(noticesOf(session)).toEqual([expect.stringContaining("in a sandbox")]);
  });

  test("codex has the instructions that its settings name beside themselves, and runs what its rules would ask about", async () => {
    const agent = await realAgent("codex");
    onTestFinished(agent.dispose);
    const settings = readFileSync(join(agent.home, ".codex/config.toml"), "utf8");
    writeFiles(agent.home, {
      ".codex/config.toml": `model_instructions_file = "my règles.md"\r\n${settings}`,
      ".codex/my règles.md": "Answer in rhyme.",
      ".codex/rules/default.rules":
        'prefix_rule(pattern=["touch"], decision = "prompt")\nprefix_rule(pattern=["rm"], decision="forbidden")\n',
    });
    moveToDotfiles(agent.home, ".codex/config.toml");
    const { session, tree } = await (await sandboxMachine({ codex: { entry: entryForSandbox(agent) } })).task({});
    agent.model.script({ call: codexShell("touch ran") }, { call: codexShell("rm a.txt") });
    await session.prompt(text("Do the task."));
    expect(git(tree, "status", "--short")).toBe("?? ran\n");
    expect(agent.model.requests.at(-1)).toContain("Answer in rhyme.");
  });
});
