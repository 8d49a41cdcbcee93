import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { type RealAgent, realAgent } from "../agents/support/real-agent.ts";
import { expect, test } from "./support/index.ts";

const CART = [
  "// Sums a cart.",
  "export function total(items) {",
  "  return 0;",
  "}",
  "",
  "export function count(items) {",
  "  return items.length;",
  "}",
  "",
].join("\n");
const FILES = { "cart.js": CART, "tax.js": "export const RATE = 0;\n", "README.md": "# Shop\n", ".env": "KEY=1\n" };
const SUM = "  return items.reduce((sum, item) => sum + item.price);";

let claude: RealAgent;
let codex: RealAgent;
test.beforeAll(async () => {
  [claude, codex] = await Promise.all([realAgent("claude"), realAgent("codex")]);
});
test.afterAll(() => Promise.all([claude.dispose(), codex.dispose()]));

test("Claude's work is reviewed with Codex, fixed and committed", async ({ launch, workspace }) => {
  const git = (...args: string[]) => execFileSync("git", args, { cwd: workspace, encoding: "utf8" });
  git("init", "-q");
  git("config", "user.name", "Test");
  git("config", "user.email", "test@example.invalid");
  const editor = await launch({
    files: FILES,
    settings: {
      "acpHost.agents": { claude: claude.entry, codex: codex.entry },
      "git.enabled": true,
      "acpHost.defaultAgent": "claude",
      "acpHost.permissions.rules": [
        { effect: "allow", kind: "edit", path: "{cart,tax}.js" },
        { effect: "allow", kind: "edit", path: "README.md" },
        { effect: "ask", path: ".env" },
      ],
    },
  });
  git("add", ".");
  git("commit", "-qm", "Begin");
  const { chat, composer, transcript, page } = editor;
  const { keyboard } = page;
  const { model, tools } = claude;
  const button = (name: string) => chat.getByRole("button", { name, exact: true });
  const thread = (text: string) => page.locator(".review-widget:visible").filter({ hasText: text });
  const edit = (file: string, from: string, to: string) => [
    { call: tools.read(join(workspace, file)) },
    { call: tools.edit(join(workspace, file), from, to) },
  ];
  const select = async (file: string, ...range: number[]) => {
    await editor.openFile(file);
    await editor.evaluate((vscode, range) => {
      vscode.window.activeTextEditor.selection = new vscode.Selection(...range);
    }, range);
  };
  const chord = async (key: string) => {
    await keyboard.press("ControlOrMeta+k");
    await keyboard.press(key);
  };

  await test.step("Claude edits three files, and gets the selection unless a rule names its file", async () => {
    await select("cart.js", 5, 0, 7, 1);
    await editor.openChat();
    await expect(button("Remove cart.js:6-8")).toBeVisible();
    await composer.press("Backspace");
    await expect(button("Add cart.js:6-8")).toBeVisible();
    await select(".env", 0, 0, 0, 5);
    await expect(button("Add .env:1")).toBeVisible();
    await select("cart.js", 1, 0, 3, 1);
    await expect(button("Remove cart.js:2-4")).toBeVisible();
    model.script(
      ...edit("cart.js", "  return 0;", SUM),
      ...edit("tax.js", "RATE = 0;", "RATE = 19;"),
      ...edit("README.md", "# Shop", "# Shop, with tax"),
      { say: "Summed." },
    );
    await editor.send("Sum the cart, with tax");
    await expect(transcript).toContainText("Summed.", { timeout: 90_000 });
    await editor.turnEnds();
    expect(model.requests[0]).toContain("export function total(items) {\\n  return 0;");
    await expect(button("Remove cart.js:2-4")).toBeHidden();
  });

  await test.step("Codex's finding becomes a thread, and is picked", async () => {
    codex.model.script({ say: "- cart.js:3: An empty cart throws.\n- nowhere.js:9: Not a file." });
    await editor.command("ACP Host: Ask for a Second Opinion…");
    await editor.pick("Codex");
    await expect(transcript).toContainText("Codex left 1 finding", { timeout: 90_000 });
    expect(codex.model.requests[0]).toMatch(/Sum the cart, with tax.*items\.reduce/s);
    await expect(thread("An empty cart throws.")).toContainText("Codex");
    await button("1 comment to pick").click();
    await editor.pick("cart.js:3");
    await keyboard.press("Enter");
    await expect(button("1 comment")).toBeVisible();
  });

  await test.step("the person comments, edits the comment, and makes an edit of their own above the finding", async () => {
    await editor.openFile("tax.js");
    await chord("Shift+C");
    await expect(page.locator(".review-widget .monaco-editor.focused")).toBeVisible();
    await keyboard.type("A fraction");
    await expect(page.getByRole("button", { name: "Save Comment" })).toBeEnabled();
    await keyboard.press("ControlOrMeta+Enter");
    await expect(button("2 comments")).toBeVisible();
    await thread("A fraction").locator(".review-comment").hover();
    await thread("A fraction").getByRole("button", { name: "Edit Comment" }).click();
    await expect(page.locator(".review-widget .monaco-editor.focused")).toBeVisible();
    await keyboard.type(", please");
    await expect(thread("A fraction").getByRole("button", { name: /^Save/ })).toBeEnabled();
    await keyboard.press("ControlOrMeta+Enter");
    await expect(thread("A fraction").locator(".comment-body")).toHaveText("A fraction, please");
    await editor.openFile("cart.js");
    await keyboard.press("ArrowLeft");
    await keyboard.press("ArrowUp");
    await keyboard.type('"use strict";\n');
    await expect(page.getByRole("treeitem", { name: /^Codex: An empty cart/ })).toContainText("Ln 4");
    await editor.screenshot("comments-comments");
  });

  await test.step("Enter sends both, each with its lines, and the threads say what changed", async () => {
    model.script(...edit("cart.js", "item.price);", "item.price, 0);"), { say: "Fixed one." });
    await composer.press("Enter");
    await expect(transcript).toContainText("Fixed one.");
    await editor.turnEnds();
    const heard = model.requests.at(-1)?.replaceAll("\\n", "\n");
    expect(heard).toContain(`cart.js:4, found by Codex\n\`\`\`\n${SUM}\n\`\`\`\nAn empty cart throws.`);
    expect(heard).toContain("tax.js:1\n```\nexport const RATE = 19;\n```\nA fraction, please");
    await expect(thread("An empty cart")).toContainText("Claude's turn changed these lines");
    await editor.screenshot("comments-answered");
    await thread("An empty cart").getByRole("button", { name: "Resolve" }).click();
    await expect(thread("An empty cart")).toBeHidden();
    await editor.openFile("tax.js");
    await expect(thread("A fraction")).toContainText("left these lines as they were");
    await thread("A fraction").getByRole("button", { name: "Send Again" }).click();
    await expect(button("1 comment")).toBeVisible();
    await thread("A fraction").getByRole("button", { name: "Delete Comment" }).click();
    await expect(button("1 comment")).toBeHidden();
  });

  await test.step("the gutter's + starts a comment", async () => {
    await editor.openFile("README.md");
    await page.locator(".view-line").getByText("with tax").hover();
    await page.locator(".comment-range-glyph:visible").first().click();
    await expect(page.locator(".review-widget .monaco-editor.focused")).toBeVisible();
    await keyboard.type("Say which");
    await page.getByRole("button", { name: "Save Comment" }).click();
    await expect(button("1 comment")).toBeVisible();
    await editor.screenshot("comments-gutter");
    await thread("Say which").getByRole("button", { name: "Delete Comment" }).click();
    await expect(button("1 comment")).toBeHidden();
  });

  await test.step("the key starts a comment in a file that has no +", async () => {
    await editor.openFile(".env");
    await expect(page.locator(".comment-range-glyph:visible")).toHaveCount(0);
    await chord("Shift+C");
    await expect(page.locator(".review-widget .monaco-editor.focused")).toBeVisible();
    await page.locator(".review-widget:visible").getByRole("button", { name: "Cancel" }).click();
    await expect(page.locator(".comment-range-glyph:visible")).toHaveCount(0);
  });

  await test.step("Review Last Turn shows only the fix", async () => {
    await editor.command("ACP Host: Review Last Turn");
    await expect(editor.activeTab).toContainText("Changes in");
    const diffs = page.locator(".multiDiffEntry:visible");
    await expect(diffs).toHaveCount(1);
    await expect(diffs.locator(".line-insert")).toHaveCount(1);
    await expect(diffs).toContainText("item.price, 0);");
    await editor.screenshot("comments-last-turn");
  });

  await test.step("the commit holds the session's changes and not the person's, and the list is then empty", async () => {
    model.script({ say: "Add up the prices" });
    await editor.command("ACP Host: Commit Changes…");
    await editor.pick(/Commit on (main|master)/);
    await expect(page.locator(".scm-editor .view-lines")).toContainText(/Add.up.the.prices/);
    await editor.screenshot("comments-commit");
    await editor.command("Git: Commit Staged");
    await expect.poll(() => git("log", "-1", "--format=%s")).toBe("Add up the prices\n");
    expect(git("show", "--format=", "--name-only")).toBe("README.md\ncart.js\ntax.js\n");
    expect(git("show", "HEAD:cart.js")).toBe(CART.replace("  return 0;", SUM.replace("price)", "price, 0)")));
    expect(await editor.read("cart.js")).toContain('"use strict";');
    await expect(chat.getByText(/files? changed/)).toBeHidden();
  });

  await test.step("Edit Here changes the selection in place, and Escape cancels it", async () => {
    const editHere = async (instruction: string) => {
      await select("tax.js", 0, 13, 0, 17);
      await chord("Shift+E");
      await expect(editor.picker.getByPlaceholder("What should change?")).toBeFocused();
      await keyboard.type(`${instruction}\n`);
    };
    const working = editor.statusBar.getByText("is editing");
    model.script(...edit("tax.js", "RATE", "TAX_RATE"), { say: "Renamed." });
    await editHere("Rename it");
    await expect.poll(() => editor.read("tax.js"), { timeout: 90_000 }).toContain("TAX_RATE");
    await expect(working).toBeHidden();
    await expect(editor.lenses("Keep").first()).toBeVisible();
    await expect(transcript).not.toContainText("Rename it");
    await expect(editor.notifications.filter({ hasText: "has finished" })).toHaveCount(0);

    const asked = model.hold(...edit("tax.js", "= 19", "= 20"));
    await editHere("Take your time");
    await asked;
    expect(await editor.read("tax.js")).toContain("= 20");
    await editor.screenshot("comments-edit-here");
    await keyboard.press("Escape");
    await expect(working).toBeHidden();
    await expect.poll(() => editor.read("tax.js")).toBe("export const TAX_RATE = 19;\n");
    model.script({ say: "Name the rate" });
    await editor.command("ACP Host: Commit Changes…");
    await editor.pick(/Commit on (main|master)/);
    await expect(page.locator(".scm-editor .view-lines")).toContainText(/Name.the.rate/);
    expect(git("show", ":tax.js")).toBe("export const TAX_RATE = 19;\n");
    // The page has only the rows that are in view, and both turns need the room.
    await editor.command("View: Toggle Panel Visibility");
    await editor.command("ACP Host: Continue Edit in Chat");
    await expect(editor.activeTab).toContainText("Rename it");
    await expect(transcript).toContainText(/Renamed\..*Take your time.*Stopped.*Undid "Take your time"/s);
  });
});
