import { git, numbered, obedientAgent, script, writeFiles } from "../review/workspace.ts";
import { expect, test } from "./support/index.ts";

const FILES = Number(process.env.ACP_HOST_FILES ?? 120);
const nameOf = (n) => `src/${String(n).padStart(4, "0")}.txt`;
const of = `of ${FILES.toLocaleString("en")}`;

test("a turn of many files is reviewed a page at a time, and undone with one question", async ({
  launch,
  workspace,
}) => {
  writeFiles(workspace, Object.fromEntries(Array.from({ length: FILES }, (_, n) => [nameOf(n), numbered(9)])));
  for (const args of [["init"], ["add", "."], ["commit", "-m", "Start"]]) git(workspace, ...args);
  const editor = await launch({
    settings: {
      "acpHost.agents": { fake: obedientAgent().entry },
      "acpHost.defaultAgent": "fake",
      "acpHost.chat.location": "sidebar",
    },
  });
  const { page, chat, modal, composer } = editor;
  const changes = chat.getByRole("region", { name: "Changed files" });
  const line = page.locator(".multiDiffEntry:visible .modified .view-line").getByText("five").first();
  const nextFiles = page.locator(".editor-actions").getByRole("button", { name: "Next Files" });
  const listed = (count) => expect(changes).toContainText(`${count.toLocaleString("en")} files`, { timeout: 90_000 });

  await editor.openChat();
  await editor.send(
    script((agent) => {
      for (const name of agent.fs.readdirSync("src")) agent.replace(`src/${name}`, "line 5", "five");
    }),
  );
  await listed(FILES);
  await editor.turnEnds();

  await test.step("the Review tab has a page of them, and offers the next", async () => {
    await changes.getByRole("button", { name: "Review" }).click();
    await expect(editor.activeTab).toContainText(`1 to 50 ${of}`);
    await expect(line).toBeVisible();
    await expect(nextFiles).toBeVisible();
    await editor.screenshot("large-review");
    await nextFiles.click();
    await expect(editor.activeTab).toContainText(`51 to 100 ${of}`);
  });

  await test.step("the tab leaves the keyboard in the chat, and catches up when it is clicked", async () => {
    await composer.click();
    await editor.send(script((agent) => agent.write("src/0050a.txt", "five\n")));
    await listed(FILES + 1);
    await editor.turnEnds();
    await page.keyboard.type("still here");
    await expect(composer).toHaveValue("still here");
    await expect(editor.activeTab).toContainText(of);
    await line.click();
    await expect(editor.activeTab).toContainText(`of ${(FILES + 1).toLocaleString("en")}`);
    await expect(nextFiles).toBeVisible();
  });

  await test.step("later edits in many files are asked about once", async () => {
    const mine = numbered(9, { 5: "five, and mine" });
    writeFiles(workspace, Object.fromEntries(Array.from({ length: 20 }, (_, n) => [nameOf(n), mine])));
    await changes.getByRole("button", { name: "Undo All" }).click();
    await expect(modal).toContainText("unknown author", { timeout: 90_000 });
    await editor.answer("Undo");
    await expect(modal).toContainText(/overlaps later edits in 20 files.*and 5 more/s);
    await editor.screenshot("large-review-overlaps");
    await editor.answer("Keep My Lines");
    await expect(changes).toContainText("20 files changed", { timeout: 90_000 });
    await expect(editor.transcript).toContainText(`Undid the changes to ${FILES - 19} files`);
    // A dialog may hand the keyboard back to the chat, and the tab catches up only once it has it.
    await editor.activeTab.click();
    await expect(page.locator(".tabs-container .tab")).toHaveText([/20 files/]);
    await expect(nextFiles).toHaveCount(0);
    expect(await Promise.all([19, 20].map((n) => editor.read(nameOf(n))))).toEqual([mine, numbered(9)]);
    await editor.screenshot("large-review-undone");
  });
});
