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
    agent.tool({ toolCallId, ...call });
    const asked = agent.ask({ toolCallId });
    const answer = await (words === "exit" ? agent.waitForFile("exit").then(() => process.exit(4)) : asked);
    agent.toolUpdate({ toolCallId, status: answer === "no" ? "failed" : "completed" });
    agent.say(`${words}: ${answer}`);
  }),
);

test("permission is asked in a dialog and on a card, and answered by rules", async ({ launch, workspace }) => {
  const editor = await launch({
    files: { "notes.txt": "one\ntwo\nthree\n" },
    settings: { "acpHost.agents": { fake: agent.entry } },
  });
  const { modal, page, transcript } = editor;
  const card = editor.chat.getByRole("group", { name: /^Fake wants to/ });
  const send = async (words) => {
    await editor.turnEnds();
    await editor.send(words);
  };
  await editor.openChat();

  await test.step("Enter only reviews, and more typing approves nothing", async () => {
    await send("rm -rf build && make");
    await expect(modal).toContainText("rm -rf build && make");
    await expect(modal).toContainText(workspace.replaceAll("\\", "/"));
    await editor.screenshot("permission-dialog");
    await page.keyboard.press("Enter");
    await expect(editor.activeTab).toContainText("Permission Request.txt");
    // The keys that press a button. Words could land in the composer, which the editor may give the focus back to.
    await page.keyboard.type(" \n \n");
    await expect(card).toContainText("rm -rf build && make");
    await editor.screenshot("permission-review");
    expect(agent.answers()).toEqual([]);
    await card.getByRole("button", { name: "Reject" }).click();
    await expect(transcript).toContainText("make: no");
  });

  await test.step("Escape rejects", async () => {
    await send("ls");
    await expect(modal).toBeVisible();
    await page.keyboard.press("Escape");
    await expect(transcript).toContainText("ls: no");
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
    await expect.poll(() => agent.starts()).toHaveLength(2);
  });

  await test.step("inline, a card's rule answers from then on, until it is removed", async () => {
    await editor.configure({ "acpHost.permissions.prompt": "inline" });
    await send("npm test");
    await card.getByRole("button", { name: "Always allow npm test here" }).click();
    await expect(transcript).toContainText("npm test: yes");
    await send("npm test -- b");
    await expect(transcript).toContainText("npm test -- b: yes");
    await expect(transcript).toContainText(/Allow .?npm test.? in this workspace/);
    await expect(modal).toBeHidden();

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
