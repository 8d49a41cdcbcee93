import fs from "node:fs";
import { join } from "node:path";
import { numbered, obedientAgent, script } from "../review/workspace.ts";
import { isRunning } from "../support/processes.ts";
import { expect, test } from "./support/index.ts";

test("where the editor's file watcher reports nothing, as on a network drive", async ({
  launch,
  workspace,
  scratch,
}) => {
  const agent = obedientAgent();
  const editor = await launch({
    files: { "notes.txt": numbered(20), "marked.txt": "\uFEFFcafé\r\n", "western.txt": "old\n" },
    settings: {
      "acpHost.agents": { fake: agent.entry },
      "acpHost.defaultAgent": "fake",
      "files.watcherExclude": { "**": true },
    },
  });
  const { page, chat, composer } = editor;
  const shows = (name: string, text: string, encoding: string) =>
    expect.poll(() => editor.documentOf(name)).toEqual({ text, dirty: false, encoding });
  const write = (name: string, content: string) =>
    editor.send(
      script(
        (agent, [name, content]) => agent.request("fs/write_text_file", { path: agent.at(name), content }),
        [name, content],
      ),
    );

  await editor.openFile("notes.txt");
  await editor.openChat();

  await test.step("an open file shows a change made straight to disk, and the focus stays in the composer", async () => {
    await editor.send(script((agent) => agent.replace("notes.txt", "line 3", "three")));
    await shows("notes.txt", numbered(20, { 3: "three" }), "utf8");
    await expect(editor.lenses("Keep")).toHaveCount(1);
    await page.keyboard.type("next");
    await expect(composer).toHaveValue("next");
    await editor.screenshot("unwatched");
    await editor.turnEnds();
  });

  await test.step("it shows an undo, and saving it is no conflict", async () => {
    await chat.getByRole("button", { name: "Undo All" }).click();
    await editor.answer("Undo");
    await shows("notes.txt", numbered(20), "utf8");
    await editor.openFile("notes.txt");
    await page.keyboard.type("my ");
    await expect(editor.activeTab).toContainClass("dirty");
    await page.keyboard.press("ControlOrMeta+s");
    await expect.poll(() => editor.read("notes.txt")).toBe(`my ${numbered(20)}`);
  });

  await test.step("a file shows a write through the editor, and keeps its BOM and line ends", async () => {
    await editor.openFile("marked.txt");
    await write("marked.txt", "thé\n");
    await shows("marked.txt", "thé\r\n", "utf8bom");
    await editor.turnEnds();
  });

  await test.step("the editor learns that a file has lost or gained a BOM", async () => {
    const replace = (text: string) =>
      editor.send(script((agent, text) => agent.fs.writeFileSync(agent.at("marked.txt"), text), text));
    await replace("plain\n");
    await shows("marked.txt", "plain\n", "utf8");
    await editor.turnEnds();
    await replace("\uFEFFmarked\n");
    await shows("marked.txt", "marked\n", "utf8bom");
    await editor.turnEnds();
  });

  await test.step("a file in another encoding keeps it, and is read again when it comes back into view", async () => {
    await editor.openFile("western.txt");
    await editor.evaluate(
      async (vscode, file) => {
        await vscode.workspace.openTextDocument(file, { encoding: "windows1252" });
      },
      join(workspace, "western.txt"),
    );
    await write("western.txt", "newer\n");
    await expect.poll(() => editor.read("western.txt")).toBe("newer\n");
    await editor.turnEnds();
    await editor.openFile("notes.txt");
    await editor.openFile("western.txt");
    await shows("western.txt", "newer\n", "windows1252");
  });

  await test.step("unsaved text takes up an edit made during a reload, and its save loses no earlier change", async () => {
    const go = join(scratch, "go");
    await editor.configure({ "acpHost.saveBeforePrompt": false });
    await editor.openFile("notes.txt", [2, 0, 2, 0]);
    await page.keyboard.type("typed ");
    await expect(editor.activeTab).toContainClass("dirty");
    fs.writeFileSync(join(workspace, "notes.txt"), `my ${numbered(20, { 6: "pulled" })}`);
    await editor.send(
      script(async (agent, go) => {
        agent.say("Waiting.");
        while (!agent.fs.existsSync(go)) await agent.sleep(20);
        agent.replace("notes.txt", "line 9", "nine");
      }, go),
    );
    await expect(editor.transcript).toContainText("Waiting.");
    const pid = await editor.evaluate(() => process.pid);
    const editInGap = async () => {
      await expect.poll(() => isRunning(pid), { timeout: 120_000 }).toBe(false);
      fs.writeFileSync(go, "");
    };
    // In a browser, only what the editor has backed up by then outlives a reload.
    const data = join(editor.globalStorage, "../../..");
    await expect(() => {
      const backups = fs
        .readdirSync(data, { recursive: true, withFileTypes: true })
        .filter((each) => each.isFile() && each.parentPath.includes("Backups"));
      expect(backups.map((each) => fs.readFileSync(join(each.parentPath, each.name), "utf8")).join()).toContain(
        "typed line 3",
      );
    }).toPass({ timeout: 60_000 });
    await Promise.all([editor.reload(), editInGap()]);
    const text = `my ${numbered(20, { 3: "typed line 3", 6: "pulled", 9: "nine" })}`;
    await expect.poll(() => editor.documentOf("notes.txt")).toMatchObject({ text, dirty: true });
    await editor.openFile("notes.txt");
    await page.keyboard.press("ControlOrMeta+s");
    await expect.poll(() => editor.read("notes.txt")).toBe(text);
    await editor.openChat();
    await editor.turnEnds();
  });

  await test.step("text that was unsaved when its file was renamed stays through the agent's write, and saves", async () => {
    fs.writeFileSync(join(workspace, "old.txt"), numbered(20));
    await editor.openFile("old.txt", [2, 0, 2, 0]);
    await page.keyboard.type("typed ");
    await expect(editor.activeTab).toContainClass("dirty");
    await editor.evaluate(async ({ Uri, WorkspaceEdit, workspace }, folder) => {
      const edit = new WorkspaceEdit();
      edit.renameFile(Uri.file(`${folder}/old.txt`), Uri.file(`${folder}/renamed.txt`));
      await workspace.applyEdit(edit);
    }, workspace);
    const typed = { text: numbered(20, { 3: "typed line 3" }), dirty: true };
    await expect.poll(() => editor.documentOf("renamed.txt")).toMatchObject(typed);
    await editor.send(script((agent) => agent.replace("renamed.txt", "line 9", "nine")));
    const text = numbered(20, { 3: "typed line 3", 9: "nine" });
    await expect.poll(() => editor.documentOf("renamed.txt")).toMatchObject({ text, dirty: true });
    await editor.turnEnds();
    await editor.openFile("renamed.txt");
    await page.keyboard.press("ControlOrMeta+s");
    await expect.poll(() => editor.read("renamed.txt")).toBe(text);
  });

  await test.step("a new file can be mentioned", async () => {
    await composer.fill("@notes");
    await expect(chat.getByRole("option", { name: /notes\.txt/ })).toBeVisible();
    fs.writeFileSync(join(workspace, "latecomer.txt"), "");
    await expect(async () => {
      await composer.fill("@notes");
      await expect(chat.getByRole("option", { name: /notes\.txt/ })).toBeVisible();
      await composer.fill("@latecomer");
      await expect(chat.getByRole("option", { name: /latecomer\.txt/ })).toBeVisible({ timeout: 2000 });
    }).toPass({ timeout: 60_000 });
  });
});
