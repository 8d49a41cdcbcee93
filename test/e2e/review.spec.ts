import fs from "node:fs";
import { join } from "node:path";
import { git, numbered, obedientAgent, script, snapshot, writeFiles } from "../review/workspace.ts";
import { expect, test } from "./support/index.ts";

test("reviews and undoes what an agent changes, by shell, by tool call and through the editor", async ({
  launch,
  workspace,
  scratch,
}) => {
  const original = numbered(30);
  writeFiles(workspace, {
    "notes.txt": original,
    "src/old.txt": "old\n",
    "gone.txt": "gone\n",
    "long.txt": numbered(600),
  });
  writeFiles(workspace, { "open.txt": "\uFEFFone  \r\ntwo\r\nthree\r\nfour\r\n" });
  git(workspace, "init");
  git(workspace, "add", ".");
  git(workspace, "commit", "-m", "Start");
  const before = snapshot(workspace);
  const agent = obedientAgent();
  const editor = await launch({
    settings: {
      "acpHost.agents": { fake: agent.entry },
      "acpHost.defaultAgent": "fake",
      "acpHost.saveBeforePrompt": false,
      "files.trimTrailingWhitespace": true,
    },
  });
  const { page, chat } = editor;
  const changes = chat.getByRole("region", { name: "Changed files" });
  const rows = changes.getByRole("listitem");
  const gate = (name: string) => ({ reached: join(scratch, `${name}-reached`), open: join(scratch, name) });
  async function type(name: string, line: number, text: string) {
    await editor.openFile(name, [line, 0, line, 0]);
    await page.keyboard.type(text);
    await expect.poll(async () => (await editor.documentOf(name)).text).toContain(text);
  }

  await editor.openFile("notes.txt");
  await editor.openChat();

  await test.step("changes made only by a shell command are listed while the turn runs, and the person's are not", async () => {
    const command =
      "sed -e 's/^line 3$/three/' -e 's/^line 10$/ten/' -e '/^line 17$/d' notes.txt > new && mv new notes.txt && mv src/old.txt src/new.txt && rm gone.txt && echo made > made.txt";
    await editor.send(
      script(
        (agent, [command, gate]) => agent.childProcess.execSync(command, { shell: "bash" }) && agent.pause(gate),
        [command, gate("shell")],
      ),
    );
    await expect(rows).toHaveText([
      /gone\.txt\+0 −1/,
      /made\.txt\+1 −0/,
      /notes\.txt\+2 −3/,
      /new\.txtfrom src\/old\.txt/,
    ]);
    await expect(editor.lenses("Keep")).toHaveCount(3);
    await type("notes.txt", 23, "saved ");
    await page.keyboard.press("ControlOrMeta+s");
    await expect.poll(() => editor.read("notes.txt")).toContain("saved line 25");
    await editor.evaluate(
      (vscode, file) => {
        const edit = new vscode.WorkspaceEdit();
        edit.createFile(vscode.Uri.file(file));
        return vscode.workspace.applyEdit(edit);
      },
      join(workspace, "mine.txt"),
    );
    fs.writeFileSync(gate("shell").open, "");
    await editor.turnEnds();
    await expect(rows.nth(2)).toHaveText(/\+2 −3/);
    await editor.screenshot("review-hunks");
  });

  await test.step("a hover has the old text, and Review opens every file", async () => {
    await page.locator(".view-line").getByText("ten", { exact: true }).hover();
    await expect(page.locator(".monaco-hover:visible")).toContainText("line 10");
    await editor.screenshot("review-hover");
    await changes.getByRole("button", { name: "Review" }).click();
    await expect(editor.activeTab).toContainText("Changes by Fake (4 files)");
    await expect(page.locator(".multiDiffEntry").first()).toContainText("gone.txt");
    await editor.screenshot("review-multi-diff");
    await expect(page.locator(".editor-group-container")).toHaveCount(2);
  });

  await test.step("the list is one tab stop with arrows inside, and marks what has no known author", async () => {
    await expect(changes.locator('button[tabindex="0"]')).toHaveCount(1);
    await expect(changes.getByLabel("Unknown author")).toHaveCount(4);
    await changes.getByRole("button", { name: /4 files/ }).focus();
    for (const key of ["ArrowDown", "ArrowDown", "ArrowRight"]) await page.keyboard.press(key);
    await expect(changes.getByRole("button", { name: "Undo made.txt" })).toBeFocused();
    await page.keyboard.press("Tab");
    await expect(changes.locator(":focus")).toHaveCount(0);
  });

  await test.step("the changes come back after a reload", async () => {
    await editor.reload();
    await expect(rows).toHaveCount(4);
    await expect(page.locator(".multiDiffEntry:visible").filter({ hasText: "gone.txt" })).toHaveCount(1);
    await page.getByRole("tab", { name: /Changes by/ }).click({ button: "middle" });
    await rows.nth(2).getByRole("button").first().click();
    await expect(editor.lenses("Keep")).toHaveCount(3);
  });

  await test.step("a lens needs no arguments, which the editor would forget, and outlasts the editor's next ask", async () => {
    const ask = () =>
      editor.evaluate(
        async (vscode, file) => {
          const lenses = await vscode.commands.executeCommand("vscode.executeCodeLensProvider", vscode.Uri.file(file));
          return lenses.map(({ command }) => [command.command, command.arguments?.length ?? 0]);
        },
        join(workspace, "notes.txt"),
      );
    const first = await ask();
    expect(first.map(([, count]) => count)).toEqual(Array(9).fill(0));
    expect(await ask()).toEqual(first);
    await editor.lenses("+0 −1").click();
    await expect(page.locator(".monaco-diff-editor .modified").getByText("three")).toBeVisible();
    await editor.command("View: Close Editor");
    await editor.openFile("notes.txt");
    await expect(editor.lenses("Keep")).toHaveCount(3);
  });

  await test.step("one hunk is kept, and one is undone by key beside unsaved typing", async () => {
    // By its place on the screen, since the editor keeps lenses in no fixed order in the page.
    await editor.lenses("Keep").and(page.locator('a:above(.view-line:has-text("three"))')).click();
    await expect(editor.lenses("Keep")).toHaveCount(2);
    await type("notes.txt", 0, "unsaved ");
    await page.keyboard.press("ControlOrMeta+k");
    await page.keyboard.press("]");
    await expect(editor.statusBar).toContainText("Ln 10,");
    await page.keyboard.press("ControlOrMeta+k");
    await page.keyboard.press("-");
    await expect(editor.modal).toContainText("unknown author");
    await editor.answer("Undo");
    await expect(editor.lenses("Keep")).toHaveCount(1);
    expect(await editor.read("notes.txt")).toBe(
      numbered(30, { 3: "three", 25: "saved line 25" }).replace("line 17\n", ""),
    );
  });

  await test.step("the turn is undone after one question, the person's text stays, and .git is the same", async () => {
    await editor.command("ACP Host: Undo Last Turn");
    await expect(editor.modal).toContainText("gone.txt");
    await editor.screenshot("review-undo-question");
    await editor.answer("Compare First");
    const question = editor.picker.getByPlaceholder(/^Undo changes of unknown author/);
    await expect(question).toBeVisible();
    await page.locator(".multiDiffEditor .editor.modified .view-lines:visible").last().click();
    await expect(question).not.toBeFocused();
    await editor.screenshot("review-compare-first");
    await expect(editor.notifications.filter({ hasText: "unknown author" })).toHaveCount(0);
    await editor.pick(/^Undo$/);
    await expect(changes).toBeHidden();
    const mine = numbered(30, { 1: "unsaved line 1", 25: "saved line 25" });
    expect(await editor.documentOf("notes.txt")).toEqual({ text: mine, dirty: true, encoding: "utf8" });
    await editor.openFile("notes.txt");
    await page.keyboard.press("ControlOrMeta+s");
    await expect.poll(() => snapshot(workspace)).toEqual({ ...before, "mine.txt": "- ", "notes.txt": `- ${mine}` });
  });

  await test.step("Redo brings it back", async () => {
    await chat.getByRole("button", { name: "Redo" }).click();
    await expect(rows).toHaveCount(4);
    await changes.getByRole("button", { name: "Keep All" }).click();
    await expect(changes).toBeHidden();
  });

  await test.step("a fragment's card opens against the real file, and its prompt restores it", async () => {
    await editor.send(
      script((agent) => {
        agent.replace("long.txt", "line 450", "changed");
        agent.report("long.txt", { oldText: "line 450", newText: "changed" });
      }),
    );
    await expect(editor.transcript).toContainText("450 + changed");
    await chat.getByRole("button", { name: /^Open the diff/ }).click();
    await expect(page.locator(".monaco-diff-editor .modified .line-numbers").getByText("450")).toBeVisible();
    await editor.screenshot("review-card");
    await editor.turnEnds();
    await editor.command("ACP Host: Review Last Turn");
    await expect(editor.activeTab).toContainText('Changes in "Work" (1 file');
    await expect(page.locator(".multiDiffEntry:visible")).toContainText("line 450");
    await editor.command("View: Close Editor");
    await chat.locator(".prompt").last().hover();
    await chat.getByRole("button", { name: "Retry, fork, or rewind in part" }).last().click();
    await editor.pick("Rewind files only");
    await expect.poll(() => editor.read("long.txt")).toBe(numbered(600));
  });

  const write = (content: string) =>
    editor.send(
      script((agent, content) => agent.request("fs/write_text_file", { path: agent.at("open.txt"), content }), content),
    );
  const crlf = (text: string) => text.replaceAll("\n", "\r\n");

  await test.step("a clean document is read from the disk, and gets a write as one undoable edit, with no new tab", async () => {
    await editor.openFile("open.txt");
    const tabs = await page.locator(".tab").count();
    await editor.send(
      script(async (agent) => {
        agent.replace("notes.txt", "line 30", "just now");
        const { content } = await agent.request("fs/read_text_file", { path: agent.at("notes.txt") });
        agent.say(`Last: ${content.trim().split("\n").at(-1)}`);
        await agent.request("fs/write_text_file", { path: agent.at("open.txt"), content: "one  \n2\nthree\n4\n" });
        await agent.request("fs/write_text_file", { path: agent.at("closed.txt"), content: "x\n" });
      }),
    );
    await expect(editor.transcript).toContainText("Last: just now");
    await expect
      .poll(() => editor.documentOf("open.txt"))
      .toEqual({ text: crlf("one  \n2\nthree\n4\n"), dirty: false, encoding: "utf8bom" });
    await editor.turnEnds();
    expect(await editor.read("open.txt")).toBe(crlf("\uFEFFone  \n2\nthree\n4\n"));
    await expect(page.locator(".tab")).toHaveCount(tabs);
    await editor.openFile("open.txt");
    await page.keyboard.press("ControlOrMeta+z");
    await expect.poll(async () => (await editor.documentOf("open.txt")).text).toBe(crlf("one  \ntwo\nthree\nfour\n"));
    await page.keyboard.press("ControlOrMeta+Shift+z");
  });

  await test.step("a write to a file with unsaved edits merges or asks, and the save is no conflict", async () => {
    await type("open.txt", 2, "my ");
    await write("first\n2\nthree\n4\n");
    await expect
      .poll(() => editor.documentOf("open.txt"))
      .toEqual({ text: crlf("first\n2\nmy three\n4\n"), dirty: true, encoding: "utf8bom" });
    await editor.turnEnds();
    await editor.send(script((agent) => agent.replace("open.txt", "first", "straight to disk")));
    await expect
      .poll(async () => (await editor.documentOf("open.txt")).text)
      .toBe(crlf("straight to disk\n2\nmy three\n4\n"));
    await editor.turnEnds();
    await write("first\n2\nthe agent's three\n4\nlast\n");
    await expect(editor.modal).toContainText("overlaps your unsaved edits");
    await editor.screenshot("review-overlap");
    // The question comes back if another picker takes its place.
    await editor.answer("Compare First");
    await expect(editor.picker.getByPlaceholder(/overlaps your unsaved edits/)).toBeVisible();
    await page.keyboard.press("F1");
    await editor.answer("Keep My Lines");
    await editor.turnEnds();
    expect(await editor.read("open.txt")).toBe(crlf("\uFEFFfirst\n2\nthe agent's three\n4\nlast\n"));
    await editor.openFile("open.txt");
    await page.keyboard.press("ControlOrMeta+s");
    await expect.poll(() => editor.read("open.txt")).toBe(crlf("\uFEFFfirst\n2\nmy three\n4\nlast\n"));
  });

  await test.step("Redo brings back unsaved text that Undo Anyway overwrote", async () => {
    await editor.evaluate(async ({ commands }) => void (await commands.executeCommand("acpHost.keepAll")));
    await write("one\n2\nmy three\n4\nlast\n");
    await expect.poll(async () => (await editor.documentOf("open.txt")).text).toMatch(/^one/);
    await editor.turnEnds();
    await type("open.txt", 0, "typed ");
    await editor.command("ACP Host: Undo Last Turn");
    await editor.answer("Undo Anyway");
    await expect.poll(async () => (await editor.documentOf("open.txt")).text).toMatch(/^first/);
    await editor.command("ACP Host: Redo Undone Changes");
    await expect.poll(async () => (await editor.documentOf("open.txt")).text).toMatch(/^typed one/);
    await editor.command("File: Save All Files");
    await expect.poll(() => editor.read("open.txt")).toMatch(/^\uFEFFtyped one/);
  });

  await test.step("and a save then keeps the part of the turn that the document had missed", async () => {
    await editor.evaluate(async ({ commands }) => void (await commands.executeCommand("acpHost.keepAll")));
    writeFiles(workspace, { "part.txt": numbered(9) });
    await editor.openFile("part.txt");
    const textNow = async () => (await editor.documentOf("part.txt")).text;
    const wait = gate("part");
    await editor.send(
      script(async (agent, wait) => {
        const content = agent.fs.readFileSync("part.txt", "utf8").replace("line 5", "five");
        await agent.request("fs/write_text_file", { path: agent.at("part.txt"), content });
        await agent.pause(wait);
        // This collides with the typing, so the document gets none of it.
        agent.write("part.txt", content.replace("line 1", "one").replace("line 8", "eight"));
      }, wait),
    );
    await expect.poll(textNow).toContain("five");
    await type("part.txt", 4, "my ");
    await type("part.txt", 7, "and ");
    const typed = { 5: "my five", 8: "and line 8" };
    fs.writeFileSync(wait.open, "");
    await expect.poll(() => editor.read("part.txt")).toContain("one");
    await editor.turnEnds();
    expect(await textNow()).toBe(numbered(9, typed));
    await editor.command("ACP Host: Undo Last Turn");
    await editor.answer("Undo");
    await editor.answer("Undo Anyway");
    await expect.poll(textNow).toBe(numbered(9, { 8: "and line 8" }));
    await editor.command("ACP Host: Redo Undone Changes");
    await expect.poll(textNow).toContain("my five");
    await editor.command("File: Save All Files");
    await expect.poll(() => editor.read("part.txt")).toBe(numbered(9, { 1: "one", ...typed }));
  });

  await test.step("quick writes to the focused document are each merged into its unsaved text once", async () => {
    writeFiles(workspace, { "quick.txt": numbered(9) });
    const wait = gate("quick");
    await editor.send(
      script(async (agent, wait) => {
        await agent.pause(wait);
        const path = agent.at("quick.txt");
        for (const line of [1, 2, 3, 4, 5]) {
          const content = agent.fs.readFileSync(path, "utf8").replace(`line ${line}`, `agent ${line}`);
          await agent.request("fs/write_text_file", { path, content });
        }
      }, wait),
    );
    await type("quick.txt", 8, "my ");
    fs.writeFileSync(wait.open, "");
    const text = numbered(9, { 9: "my line 9" }).replace(/line ([1-5])/g, "agent $1");
    await expect.poll(async () => (await editor.documentOf("quick.txt")).text).toBe(text);
    await editor.turnEnds();
    await editor.command("File: Save All Files");
    await expect.poll(() => editor.read("quick.txt")).toBe(text);
  });

  await test.step("in the Review tab a change is kept by key and undone from its hover, and the tab follows the list", async () => {
    await editor.evaluate(async ({ commands }) => void (await commands.executeCommand("acpHost.keepAll")));
    await editor.send(
      script(async (agent) => {
        for (const name of ["x.txt", "y.txt", "z.txt"])
          await agent.request("fs/write_text_file", { path: agent.at(name), content: `all of ${name}\n` });
      }),
    );
    await expect(rows).toHaveCount(3);
    await editor.turnEnds();
    await changes.getByRole("button", { name: "Review" }).click();
    const line = (name: string) =>
      page.locator(".multiDiffEntry:visible .modified .view-line").getByText(`all of ${name}`);
    await line("x.txt").click();
    await expect(page.getByRole("button", { name: "Keep Changes in File" })).toBeVisible();
    await page.keyboard.press("ControlOrMeta+k");
    await page.keyboard.press("Shift+K");
    await expect(editor.activeTab).toContainText("Changes by Fake (2 files)");
    await line("y.txt").hover();
    await editor.screenshot("review-tab-hover");
    await page.locator(".monaco-hover:visible").getByRole("link", { name: "Undo" }).click();
    await expect(editor.activeTab).toContainText("Changes by Fake (1 file");
    await rows.getByRole("button").first().click();
    await expect(editor.activeTab).toContainText("z.txt");
    await expect(page.getByRole("tab", { name: /Changes by Fake/ })).toHaveCount(1);
    await changes.getByRole("button", { name: "Keep All" }).click();
    await expect(page.getByRole("tab", { name: /Changes by Fake/ })).toHaveCount(0);
    expect(["x.txt", "y.txt"].map((name) => fs.existsSync(join(workspace, name)))).toEqual([true, false]);
  });

  // The process that writes the editor's files is held up, as a slow disk would hold it.
  const fileWriter = await editor.evaluate(({ env }) => env.remoteName && process.platform !== "win32" && process.ppid);
  for (const autoSave of fileWriter ? ["off", "afterDelay"] : [])
    await test.step(`typing and the agent's write during a slow save stay apart, with Auto Save ${autoSave}`, async () => {
      const name = `slow-${autoSave}.txt`;
      writeFiles(workspace, { [name]: numbered(20) });
      await editor.configure({ "files.autoSave": autoSave, "files.autoSaveDelay": 1000 });
      await editor.openFile(name);
      const [wait, end] = [gate(`${name}-write`), gate(`${name}-end`)];
      await editor.send(
        script(
          async (agent, [name, wait, end]) => {
            await agent.pause(wait);
            const content = agent.fs.readFileSync(name, "utf8").replace("line 3", "the agent's");
            await agent.request("fs/write_text_file", { path: agent.at(name), content });
            await agent.pause(end);
          },
          [name, wait, end],
        ),
      );
      await expect.poll(() => fs.existsSync(wait.reached)).toBe(true);
      await editor.openFile(name);
      await editor.evaluate((vscode) => {
        globalThis.saveBegan = new Promise((begun) => vscode.workspace.onWillSaveTextDocument(() => begun(true)));
      });
      process.kill(fileWriter, "SIGSTOP");
      try {
        for (let down = 0; down < 9; down++) await page.keyboard.press("ArrowDown");
        await page.keyboard.insertText("saved ");
        if (autoSave === "off") await page.keyboard.press("ControlOrMeta+s");
        await editor.evaluate(() => globalThis.saveBegan);
        for (const key of ["ArrowDown", "ArrowDown", "Home"]) await page.keyboard.press(key);
        await page.keyboard.insertText("pasted ");
        fs.writeFileSync(wait.open, "");
        await expect.poll(() => fs.existsSync(end.reached)).toBe(true);
      } finally {
        process.kill(fileWriter, "SIGCONT");
      }
      await expect.poll(() => editor.read(name)).toMatch(/the agent's.*saved line 10/s);
      await page.keyboard.type("more ");
      fs.writeFileSync(end.open, "");
      await editor.turnEnds();
      await expect(rows).toHaveText([/slow-.*\+1 −1/]);
      await editor.command("ACP Host: Undo Last Turn");
      const mine = numbered(20, { 10: "saved line 10", 12: "pasted more line 12" });
      await expect.poll(async () => (await editor.documentOf(name)).text).toBe(mine);
      await editor.command("File: Save All Files");
      await expect.poll(() => editor.read(name)).toBe(mine);
    });
});
