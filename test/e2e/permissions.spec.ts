import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fakeAgent } from "../support/fake-agent.ts";
import { expect, test } from "./support/index.ts";

const agent = fakeAgent((agent) =>
  agent.onPrompt(async (_, { prompt }) => {
    const words = prompt.at(-1).text;
    const toolCallId = `call ${Math.random()}`;
    const path = agent.path.resolve("notes.txt");
    const call =
      words === "edit"
        ? { title: "Edit notes", kind: "edit", content: [{ type: "diff", path, oldText: "two", newText: "TWO\n2" }] }
        : { title: "bash", kind: "execute", rawInput: { command: words } };
    if (words === "edit both") {
      const content = [path, `${path}.new`].map((path) => ({ type: "diff", path, newText: "both\n" }));
      Object.assign(call, { kind: "edit", rawInput: undefined, content });
    }
    if (words.startsWith("later")) await agent.waitForFile(words);
    agent.tool({ toolCallId, ...call });
    const asked = agent.ask({ toolCallId });
    const answer = await (words === "exit" ? agent.waitForFile("exit").then(() => process.exit(4)) : asked);
    agent.toolUpdate({ toolCallId, status: answer === "no" ? "failed" : "completed" });
    agent.say(`${words}: ${answer}`);
  }),
);

test("permission is asked in a dialog and on a card, and answered by rules", async ({ launch, workspace }) => {
  const editor = await launch({
    files: { "notes.txt": "one\ntwo\nthree\n", "other.txt": "", "README.md": "Read me" },
    settings: { "acpHost.agents": { fake: agent.entry } },
  });
  const { chat, composer, modal, page, transcript } = editor;
  const tab = (name) => page.getByRole("tab", { name });
  const titleButton = (name) => page.locator(".editor-actions").getByRole("button", { name });
  const card = editor.chat.getByRole("group", { name: /^Fake wants to/ });
  const send = async (words) => {
    await editor.turnEnds();
    await editor.send(words);
  };
  await editor.openFile("other.txt");
  await editor.openChat();

  await test.step("Enter only reviews, and more typing approves nothing", async () => {
    await send("rm -rf build && make");
    await expect(modal).toContainText("rm -rf build && make");
    await expect(modal).toContainText(workspace.replaceAll("\\", "/"));
    await editor.screenshot("permission-dialog");
    if (process.platform !== "win32") {
      const titles = ["Allow", "Always allow exactly this here", "Use Cards from Now On", "Reject", "Review"];
      await expect(modal.locator(".dialog-buttons .monaco-button")).toHaveText(titles);
    }
    await page.keyboard.press("Enter");
    await expect(tab(/Permission Request\.txt/)).toBeVisible();
    // The keys that press a button.
    await page.keyboard.type(" \n \n");
    await expect(card).toContainText("rm -rf build && make");
    await expect(transcript.locator(".tool")).toHaveCount(0);
    await expect(card).toContainText("Shift+Tab comes here");
    await expect(card.locator(".buttons button")).toHaveText([
      "Allow",
      "Always Allow",
      "Reject",
      "No, do this instead…",
      "Review",
    ]);
    await expect(card.locator(".primary")).toHaveText("Allow");
    await editor.screenshot("permission-review");
    expect(agent.answers()).toEqual([]);
    await card.getByRole("button", { name: "Reject" }).click();
    await expect(transcript).toContainText("make: no");
    await expect(tab(/Permission Request\.txt/)).toBeHidden();
    await expect(composer).toBeFocused();
  });

  await test.step("Escape rejects", async () => {
    await send("ls");
    await expect(modal).toBeVisible();
    await page.keyboard.press("Escape");
    await expect(transcript).toContainText("ls: no");
    await expect(composer).toBeFocused();
  });

  await test.step("a request that comes during typing takes no key, and its card takes the text", async () => {
    await send("later1");
    await page.keyboard.type("try the ");
    writeFileSync(join(workspace, "later1"), "");
    await expect(card).toBeVisible();
    await page.keyboard.type("other way round", { delay: 200 });
    await expect(composer).toHaveValue("try the other way round");
    expect(await editor.accessibilityViolations()).toEqual([]);
    await card.getByRole("button", { name: "No, do this instead…" }).click();
    await expect(transcript).toContainText("later1: no");
    await expect(modal).toContainText("try the other way round");
    await page.keyboard.press("Enter");
    await card.getByRole("button", { name: "Always Allow", exact: true }).click();
  });

  await test.step("the agent's own grant shows until it is taken back", async () => {
    await expect(editor.statusBar).toContainText("1 always allowed");
    await editor.screenshot("permission-grant");
    await chat.getByRole("button", { name: "1 always allowed" }).click();
    await editor.pick("Commands like try the other way round");
    await editor.pick("Restart Fake");
    await expect(editor.statusBar).not.toContainText("always allowed");
    await expect.poll(() => agent.starts()).toHaveLength(2);
  });

  await test.step("someone who pauses in an editor gets no dialog, and is back there after a review", async () => {
    await send("later2");
    await editor.openFile("other.txt");
    await page.keyboard.type("a ");
    writeFileSync(join(workspace, "later2"), "");
    await expect(card).toContainText("later2");
    // The pause, which is longer than any after which a dialog comes.
    await page.keyboard.press("Shift", { delay: 3000 });
    await page.keyboard.type("b c d e f g h i");
    await expect(modal).toBeHidden();
    await page.keyboard.press(process.platform === "darwin" ? "Control+Meta+O" : "Shift+Alt+W");
    await expect(editor.activeTab).toContainText("Permission Request.txt");
    await titleButton("Reject Request").click();
    await expect(transcript).toContainText("later2: no");
    await expect(editor.activeTab).toContainText("other.txt");
    await page.keyboard.type("!");
    await expect.poll(async () => (await editor.documentOf("other.txt")).text).toBe("a b c d e f g h i!");
  });

  await test.step("an edit of several files is allowed in the title bar of its diffs", async () => {
    await editor.evaluate(async ({ window, workspace, Uri }) => {
      const readme = Uri.joinPath(workspace.workspaceFolders[0].uri, "README.md");
      await window.showTextDocument(readme, { viewColumn: 1, preview: true });
    });
    await send("edit both");
    await editor.answer("Review");
    await expect(tab(/2 files \(proposed edit/)).toBeVisible();
    await editor.screenshot("permission-diffs");
    await titleButton("Allow Request").click();
    await expect(transcript).toContainText("edit both: yes");
    await expect(tab(/proposed edit/)).toBeHidden();
    await expect(composer).toBeFocused();
    await expect(page.locator(".editor-group-container")).toHaveCount(2);
    await expect(tab(/README\.md/)).toBeVisible();
  });

  await test.step("an edit is reviewed as a diff, and its card outlives the page", async () => {
    await send("edit");
    await expect(modal).toContainText("notes.txt (+2 −1)");
    await editor.answer("Review");
    await expect(page.locator(".monaco-diff-editor")).toContainText("TWO");
    await editor.screenshot("permission-diff");
    await editor.command("Developer: Reload Webviews");
    await card.getByRole("button", { name: "Allow", exact: true }).click();
    await expect(transcript).toContainText("edit: yes");
    await expect(tab(/proposed edit/)).toBeHidden();
    await expect(tab(/README\.md/)).toBeVisible();
  });

  await test.step("a command of 13 lines is read and allowed on its card, with no dialog", async () => {
    const lines = Array.from({ length: 13 }, (_, index) => `step ${index + 1}`);
    await send(lines.join("\n"));
    await expect(card.locator(".primary")).toHaveText("Allow");
    await expect(card.getByText("step 13")).toBeInViewport({ ratio: 1 });
    await expect(card).not.toContainText("comes here");
    await page.keyboard.press("Shift", { delay: 3000 });
    await editor.screenshot("permission-long");
    await expect(modal).toBeHidden();
    await page.keyboard.press(process.platform === "darwin" ? "Control+Meta+Y" : "Shift+Alt+Y");
    await expect(transcript).toContainText("step 13: yes");
  });

  await test.step("a click in the dialog of an agent that has gone does nothing", async () => {
    await send("exit");
    await expect(modal).toBeVisible();
    writeFileSync(join(workspace, "exit"), "");
    await expect(editor.chat.getByRole("alert")).toContainText("Fake stopped with exit code 4.");
    await editor.answer("Allow");
    await expect(editor.notifications.filter({ hasText: "has expired" })).toBeVisible();
    await editor.screenshot("permission-expired");
    await editor.chat.getByRole("button", { name: "Restart", exact: true }).click();
    await expect.poll(() => agent.starts()).toHaveLength(3);
  });

  await test.step("with cards only, a card's rule answers from then on, until it is removed", async () => {
    await send("npm test");
    await editor.answer("Use Cards from Now On");
    await card.getByRole("button", { name: "Always allow npm test with usual arguments here" }).click();
    await expect(transcript).toContainText("npm test: yes");
    await send("npm test -- b 2>&1 | tail -5");
    await expect(transcript).toContainText("tail -5: yes");
    await expect(transcript.getByTitle("Allowed by rule: Allow `npm test` in this workspace").last()).toBeVisible();
    await expect(transcript).not.toContainText("by rule");

    await send("npm test && git stash list");
    await expect(card).toContainText("No rule covers git stash list.");
    await card.getByRole("button", { name: "Other rules" }).click();
    await editor.screenshot("permission-offers");
    await card.getByRole("button", { name: "Always allow git stash list with any arguments here" }).click();
    await expect(transcript).toContainText("stash list: yes");
    expect(
      await editor.evaluate(({ workspace }) => workspace.getConfiguration().get("acpHost.permissions.prompt")),
    ).toBe("inline");

    await editor.command("ACP Host: Manage Permission Rules…");
    await expect(editor.picker).toContainText("in this workspace");
    await editor.screenshot("permission-rules");
    await editor.pick("npm test");
    await editor.pick("Remove This Rule");
    await editor.pick("Add a Rule…");
    for (const choice of ["Deny", "Commands that start with…"]) await editor.pick(choice);
    await expect(editor.picker).toContainText("The Command's First Words");
    await page.keyboard.type("npm\n");
    for (const choice of ["Any agent", "Everywhere"]) await editor.pick(choice);
    await expect(editor.picker).toContainText("Deny `npm` everywhere");
    await page.keyboard.press("Escape");
    await send("npm test -- c");
    await expect(transcript).toContainText("npm test -- c: no");
  });
});
