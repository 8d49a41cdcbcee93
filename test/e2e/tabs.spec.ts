import { readdirSync, readFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fakeAgent } from "../support/fake-agent.ts";
import { expect, test } from "./support/index.ts";

test("chats keep their place, and come back as they were", async ({ launch, scratch }) => {
  const broken = join(scratch, "broken");
  await writeFile(broken, "yes");
  const agent = fakeAgent((agent, broken) => {
    if (agent.fs.readFileSync(broken, "utf8")) process.exit(3);
    agent.session = { modes: { currentModeId: "ask", availableModes: [{ id: "ask", name: "Careful" }] } };
    agent.onPrompt(() => agent.say("Answered."));
  }, broken);
  const key = "sk-live-0123456789";
  const entry = { ...agent.entry, env: { API_KEY: key } };
  const editor = await launch({
    files: { "a.txt": "alpha\n" },
    settings: { "acpHost.agents": { fake: entry, other: { ...entry, name: "Other" } }, "acpHost.defaultAgent": "fake" },
  });
  const { page, chat, composer, transcript } = editor;
  const labels = () => page.locator(".tabs-container .tab .label-name").allInnerTexts();
  const tabsAre = (...chats) => expect.poll(async () => (await labels()).sort()).toEqual([...chats, "a.txt"].sort());
  const newSession = async (name) => {
    await editor.command("ACP Host: New Session");
    await editor.picker.getByRole("option", { name: new RegExp(name) }).click();
    await expect(editor.activeTab).toHaveText(name);
    await expect(editor.statusBar).toContainText(`${name}: Careful`);
    await expect(transcript).not.toContainText("Answered.");
  };
  const runOn = async (title, command) => {
    const index = join(editor.globalStorage, "history", "index");
    const summaries = readdirSync(index).map((name) => JSON.parse(readFileSync(join(index, name), "utf8")));
    const { id } = summaries.find((summary) => summary.title === title);
    await editor.evaluate(({ commands }, args) => void commands.executeCommand(...args), [`acpHost.${command}`, id]);
  };

  await test.step("a prompt waits for an agent that fails to start, and the log says why", async () => {
    await editor.openChat();
    await expect(chat.getByRole("alert")).toContainText("exit code 3");
    await editor.send("First prompt");
    await expect(chat.getByRole("alert")).toContainText("Your prompt is sent as soon as the agent has started.");
    await chat.getByRole("button", { name: "Show Log" }).click();
    await expect(page.locator(".part.panel .view-lines")).toContainText(/exit\scode\s3/);
    await editor.screenshot("tabs-failed-start");
    await expect(page.locator(".part.panel .view-lines")).not.toContainText(/First\sprompt/);
    await editor.command("View: Toggle Panel Visibility");
    await writeFile(broken, "");
    await chat.getByRole("button", { name: "Restart" }).click();
    await expect(transcript).toContainText("Answered.");
    expect(agent.received("session/prompt")).toHaveLength(1);
  });

  await test.step("a file opens beside a chat that had the editor to itself", async () => {
    await page.locator(".explorer-folders-view").getByRole("treeitem", { name: "a.txt" }).dblclick();
    await expect(page.locator(".editor-instance .view-lines")).toContainText("alpha");
    await expect(composer).toBeVisible();
    await editor.screenshot("tabs-beside");
  });

  await test.step("a chat comes back although the editor had not stored its tab", async () => {
    await newSession("Fake");
    await editor.send("Second prompt");
    await expect(transcript).toContainText("Answered.");
    await editor.reloadAbruptly();
    await expect(transcript).toContainText("Second prompt");
    await expect(page.getByRole("tab", { name: /prompt/ })).toHaveText(["First prompt", "Second prompt"]);
  });

  await test.step("an unused chat comes back with its agent and mode, and a draft with its secret", async () => {
    await page.getByRole("tab", { name: /Second prompt/ }).click();
    await expect(transcript).toContainText("Second prompt");
    await composer.fill(`Use ${key}`);
    await editor.evaluate(async ({ window, workspace, Uri }) => {
      const file = Uri.joinPath(workspace.workspaceFolders[0].uri, "a.txt");
      await window.showTextDocument(file, { viewColumn: 2, preview: false, preserveFocus: true });
    });
    await newSession("Other");
    await editor.reload();
    await expect(editor.statusBar).toContainText("Other: Careful");
    await tabsAre("First prompt", "Second prompt", "Other");
  });

  await test.step("a tab that is dormant in the background is retitled, or closed with its session", async () => {
    await runOn("Second prompt", "renameSession");
    await expect(editor.picker.locator(".quick-input-title")).toHaveText("Rename Session");
    await page.keyboard.type("Renamed\n");
    await tabsAre("First prompt", "Renamed", "Other");
    await expect(editor.activeTab).toHaveText("Other");
    await runOn("First prompt", "deleteSession");
    await editor.answer("Delete");
    await tabsAre("Renamed", "Other");
    await page.getByRole("tab", { name: /Renamed/ }).click();
    await expect(composer).toHaveValue(`Use ${key}`);
  });

  await test.step("a chat works again after its extension host has ended in good order", async () => {
    await editor.killExtensionHost("SIGTERM");
    await expect(editor.statusBar).toContainText("Fake");
    await expect(composer).toHaveValue(`Use ${key}`);
    await editor.send("Third prompt");
    await expect(transcript).toContainText("Third prompt");
    await tabsAre("Renamed", "Other");
  });

  await test.step("Open Chat shows a chat that is dormant behind a file, and no new one", async () => {
    await editor.openFile("a.txt");
    await editor.reload();
    await editor.openChat();
    await expect(transcript).toContainText("Third prompt");
    await expect(page.getByRole("tab", { name: /^(Fake|Renamed|Other)/ })).toHaveCount(2);
  });

  await test.step("once the chats are closed, files open in their place", async () => {
    await editor.command("View: Close All Editors");
    await expect(page.locator(".editor-group-container.locked")).toHaveCount(0);
    await editor.evaluate(async ({ commands, workspace, Uri }) => {
      await commands.executeCommand("vscode.open", Uri.joinPath(workspace.workspaceFolders[0].uri, "a.txt"));
    });
    await expect(page.locator(".editor-group-container")).toHaveCount(1);
    await tabsAre();
  });
});
