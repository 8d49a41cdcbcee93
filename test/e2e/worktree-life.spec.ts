import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { agentWithEditorTools } from "../agents/support/editor-tools.ts";
import { git } from "../review/workspace.ts";
import { expect, test } from "./support/index.ts";

const GOOD = "export const limit: number = 10;";
const BAD = 'export const limit: number = "ten";';

let claude: Awaited<ReturnType<typeof agentWithEditorTools>>;
test.beforeAll(async () => {
  claude = await agentWithEditorTools("claude");
});
test.afterAll(() => claude.dispose());

test("a worktree is set up, worked in, put on a branch and deleted for good", async ({
  launch,
  workspace,
  scratch,
}) => {
  const editor = await launch({
    files: {
      "limit.ts": `${GOOD}\n`,
      "tsconfig.json": '{ "compilerOptions": { "strict": true, "types": [], "lib": ["es5"] } }',
      ".vscode/settings.json": '{ "acpHost.worktrees.setupCommand": "echo all set" }',
      ".mcp.json": JSON.stringify({ mcpServers: { db: { command: process.execPath, args: ["-e", ""] } } }),
    },
    settings: {
      "acpHost.agents": { claude: claude.entry },
      "acpHost.permissions.rules": [{ effect: "allow", kind: "edit", path: join(workspace, "limit.ts") }],
      "acpHost.worktrees.folder": scratch,
    },
  });
  const { chat, transcript, page, picker, modal } = editor;
  const { model, tools, editorTool } = claude;
  git(workspace, "init");
  git(workspace, "config", "user.name", "Test");
  git(workspace, "config", "user.email", "test@example.invalid");
  git(workspace, "add", "-A");
  git(workspace, "commit", "-m", "Begin");
  const gitState = () =>
    ["for-each-ref", "worktree list", "status -s"].map((args) => git(workspace, ...args.split(" ")));
  const before = gitState();
  const tree = () => join(scratch, readdirSync(scratch)[0], "files");
  const limit = () => join(tree(), "limit.ts");
  const press = (name) => chat.getByRole("region", { name: "Worktree" }).getByRole("button", { name }).click();
  async function turn(prompt, from, to) {
    const calls = [tools.read(limit()), tools.edit(limit(), from, to), editorTool("diagnostics")];
    model.script(...calls.map((call) => ({ call })), { say: `Done: ${prompt}` });
    await editor.send(prompt);
    await expect(transcript).toContainText(`Done: ${prompt}`, { timeout: 90_000 });
    await editor.turnEnds();
  }

  await test.step("the workspace's set-up command and MCP servers are asked about", async () => {
    await editor.command("ACP Host: New Session in Worktree");
    await editor.pick("Claude");
    await expect(modal).toContainText(/set-up command.*echo all set/s);
    await editor.answer("Allow");
    await expect(modal).toContainText("MCP servers");
    await editor.answer("Allow");
    await expect(transcript).toContainText("all set");
  });

  await test.step("rules, the editor's tools and rewind are of the worktree's files", async () => {
    await turn("Raise it", "10", "12");
    await turn("Spell it", GOOD.replace("10", "12"), BAD);
    expect(model.requests.at(-1)).toContain("limit.ts:1: error: Type 'string' is not assignable");
    await expect(chat.getByRole("region", { name: "Changed files" })).toContainText("1 new error");
    await expect(transcript.locator(".turn-end").last()).toContainText(/^Claude · \w+/);
    await editor.screenshot("worktree-working");
    await editor.command("ACP Host: Rewind Last Turn");
    await expect(editor.composer).toHaveValue("Spell it");
    expect([readFileSync(limit(), "utf8"), await editor.read("limit.ts")]).toEqual([
      `${GOOD.replace("10", "12")}\n`,
      `${GOOD}\n`,
    ]);
  });

  await test.step("one click opens a terminal there, or a window", async () => {
    await press("Open a terminal");
    await expect(page.locator(".terminal-wrapper.active .xterm.focus")).toBeVisible();
    await page.keyboard.type("echo mine > typed.txt; exit\n");
    await expect.poll(() => existsSync(join(tree(), "typed.txt"))).toBe(true);
    const opened = page.context().waitForEvent("page");
    await press("Open the worktree in a new window");
    const other = await opened;
    expect(new URL(other.url()).searchParams.get("folder")).toBe(tree());
    await other.close();
  });

  await test.step("the work goes on a branch, and nothing else stays in the repository", async () => {
    await press("Create Branch…");
    await picker.locator("input").fill("higher-limit");
    await page.keyboard.press("Enter");
    await expect(editor.notifications.filter({ hasText: "on the branch higher-limit" })).toBeVisible();
    expect(git(workspace, "diff", "--name-only", "HEAD", "higher-limit")).toBe("limit.ts\ntyped.txt\n");
    await editor.command("Notifications: Clear All Notifications");
    await press("Delete the worktree");
    await expect(modal).toContainText("but on the branch higher-limit");
    await editor.answer("Delete");
    await expect(chat.getByText("Its worktree is deleted")).toBeVisible();
    await editor.command("ACP Host: Manage Worktrees");
    await editor.pick("deleted");
    await editor.pick("Delete for Good…");
    await expect(modal).toContainText("This cannot be undone");
    await editor.screenshot("worktree-for-good");
    await editor.answer("Delete for Good");
    await expect.poll(() => readdirSync(scratch)).toEqual([]);
    await expect(chat.getByRole("region", { name: "Worktree" })).toHaveText("Its worktree is deleted for good");
    await expect(chat.getByRole("region", { name: "Changed files" })).toBeHidden();
    git(workspace, "branch", "-D", "higher-limit");
    expect(gitState()).toEqual(before);
    await editor.screenshot("worktree-gone");
  });

  await test.step("two models of one agent are compared", async () => {
    await editor.command("ACP Host: New Session");
    await editor.pick("Claude");
    await expect(editor.statusBar).toContainText("Claude: Manual");
    model.script();
    const asked = model.models.length;
    await editor.command("ACP Host: Compare Agents…");
    for (const name of ["Claude, Haiku", "Claude, Sonnet"]) await editor.pick(name);
    await picker.getByRole("button", { name: "OK" }).click();
    await expect(picker).toContainText("The prompt that each gets");
    await page.keyboard.type("Say done\n");
    const rows = page.getByRole("tree", { name: "Comparison" }).getByRole("treeitem");
    await expect(rows).toHaveText([/done/, /done/], { timeout: 120_000 });
    expect(model.models.slice(asked).sort().join()).toMatch(/haiku.*sonnet/);
    await editor.screenshot("worktree-models");
  });
});
