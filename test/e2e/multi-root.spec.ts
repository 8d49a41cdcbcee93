import fs from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { fakeAgent } from "../support/fake-agent.ts";
import { expect, test } from "./support/index.ts";

/** Eight silent samples, at 8 kHz. */
const WAV = Buffer.from(
  "RIFF,\0\0\0WAVEfmt \x10\0\0\0\x01\0\x01\0@\x1f\0\0@\x1f\0\0\x01\0\x08\0data\x08\0\0\0".padEnd(52, "\x80"),
  "latin1",
);

/** On "NAME OLD NEW" it edits a file by a tool call, and ends its turn once the file `gate` exists. */
function script(agent, gate) {
  agent.capabilities = {
    promptCapabilities: { audio: true, embeddedContext: true },
    sessionCapabilities: { additionalDirectories: {} },
  };
  agent.onPrompt(async (text) => {
    const [name, oldText, newText] = text.split(" ");
    if (newText) {
      const path = agent.path.resolve(name);
      agent.fs.writeFileSync(path, agent.fs.readFileSync(path, "utf8").replace(oldText, newText));
      const content = [{ type: "diff", path, oldText, newText }];
      agent.tool({ toolCallId: text, title: `Edit ${name}`, kind: "edit", status: "completed", content });
      await agent.waitForFile(gate);
    }
    agent.say(`Done: ${text}`);
  });
}

test("a workspace of two folders", async ({ launch, workspace, scratch }) => {
  const gate = join(scratch, "gate");
  const agent = fakeAgent(script, gate);
  const [app, library] = ["app", "bibliothèque 2"].map((name) => join(workspace, name));
  const shared = "first\na\nb\nc\nd\nlast\n";
  const editor = await launch({
    files: {
      "both.code-workspace": JSON.stringify({ folders: [{ path: app }, { path: library }] }),
      "app/shared.txt": shared,
      "app/dragged.txt": "dragged\n",
      "bibliothèque 2/chosen.txt": "chosen\n",
    },
    open: join(workspace, "both.code-workspace"),
    settings: { "acpHost.agents": { fake: agent.entry }, "acpHost.defaultAgent": "fake" },
  });
  const { page, chat, composer, transcript } = editor;
  const inExplorer = (name) => page.locator(".explorer-folders-view").getByRole("treeitem", { name });
  const chip = (name) => chat.getByRole("button", { name: `Open ${name}`, exact: true });
  const changes = chat.getByRole("region", { name: "Changed files" });
  // By key, since a notification may lie over the button.
  const undoAll = () => changes.getByRole("button", { name: "Undo All" }).press("Enter");
  const newSession = async (folder) => {
    const before = agent.received("session/new").length;
    await editor.command("ACP Host: New Session");
    await editor.picker.getByRole("option", { name: /Fake/ }).click();
    await editor.picker.getByRole("option", { name: folder }).click();
    await expect.poll(() => agent.received("session/new")).toHaveLength(before + 1);
  };

  await test.step("New Session asks for the folder, and the other goes along", async () => {
    await newSession(/^bibliothèque 2/);
    expect(agent.received("session/new")).toMatchObject([{ cwd: library, additionalDirectories: [app] }]);
  });

  await test.step("files come from the explorer's menu, by dragging, and by the paperclip", async () => {
    await inExplorer("chosen.txt").click({ button: "right" });
    await page.getByRole("menuitem", { name: "Add to Agent Chat" }).click({ delay: 200 });
    await expect(chip("chosen.txt")).toBeVisible();

    await inExplorer("dragged.txt").hover();
    const box = await composer.boundingBox();
    await page.mouse.down();
    await page.mouse.move(box.x - 200, box.y - 200, { steps: 5 });
    await page.keyboard.down("Shift");
    await page.mouse.move(box.x + 40, box.y + 10, { steps: 10 });
    await page.mouse.move(box.x + 45, box.y + 10, { steps: 5 });
    await page.mouse.up();
    await page.keyboard.up("Shift");
    await expect(chip("dragged.txt")).toBeVisible();

    const chooser = page.waitForEvent("filechooser");
    await chat.getByRole("button", { name: /^Attach files/ }).click();
    await (await chooser).setFiles({ name: "voice.wav", mimeType: "audio/wav", buffer: WAV });
    await expect(chat.locator(".composer")).toContainText("voice.wav");
    await editor.screenshot("multi-root-chips");
    await editor.send("Look");
    await expect(transcript).toContainText("Done: Look");
    await expect(transcript.getByLabel("Audio")).toHaveJSProperty("duration", 0.001);
    await editor.theme("dark");
    await expect(transcript.getByLabel("Audio")).toHaveCSS("color-scheme", "dark");
    expect(agent.received("session/prompt")[0].prompt).toMatchObject([
      { type: "text", text: "Look" },
      { resource: { uri: pathToFileURL(join(library, "chosen.txt")).href, text: "chosen\n" } },
      { resource: { uri: pathToFileURL(join(app, "dragged.txt")).href, text: "dragged\n" } },
      { type: "audio", mimeType: "audio/wav", data: WAV.toString("base64") },
    ]);
  });

  await test.step("two sessions that change one file say so, and each undoes only its own edit", async () => {
    await editor.send("../app/shared.txt first FIRST");
    await expect(changes).toContainText("shared.txt");
    await newSession(/^app/);
    await expect(changes).toBeHidden();
    await editor.send("shared.txt last LAST");
    await expect(transcript).toContainText("has also changed");
    fs.writeFileSync(gate, "");
    await editor.turnEnds();
    await undoAll();
    await expect.poll(() => editor.read("app/shared.txt")).toBe(shared.replace("first", "FIRST"));

    await page.getByRole("tab", { name: /Look/ }).click();
    await expect(transcript).toContainText("Done: ../app/shared.txt");
    await expect(transcript).toContainText("has also changed");
    await editor.screenshot("multi-root-other");
    await undoAll();
    await expect.poll(() => editor.read("app/shared.txt")).toBe(shared);
  });
});
