import { cp, readFile } from "node:fs/promises";
import { expect, test } from "./support/index.ts";

const CART = "src/cart.js";

// With ACP_HOST_SHOTS=docs/images, this takes the manual's pictures.
test("Getting started works as it is written", async ({ launch, workspace }) => {
  const manual = await readFile("docs/getting-started.md", "utf8");
  const [check, replace, checkAgain] = [...manual.matchAll(/Send `(.+?)`/g)].map((match) => match[1]);
  await cp("scripts/start/sample", workspace, { recursive: true });
  const editor = await launch({ settings: { "editor.wordWrap": "on" }, env: { FORCE_COLOR: undefined } });
  const { page, chat, modal, transcript } = editor;
  const button = (name) => chat.getByRole("button", { name, exact: true });
  const original = await editor.read(CART);
  await page.setViewportSize({ width: 1100, height: 760 });
  await editor.evaluate(({ commands }) => commands.executeCommand("workbench.action.closeSidebar"));
  await editor.openFile(CART);
  await editor.openChat();

  await test.step("make a first edit", async () => {
    await editor.send(check);
    await editor.answer("Allow");
    await expect(transcript).toContainText("That did not succeed.");
    await editor.turnEnds();

    await editor.send(replace);
    await expect(modal).toContainText("cart.js");
    await editor.screenshot("request");
    await page.keyboard.press("Enter");
    await expect(page.locator(".monaco-diff-editor:visible")).toContainText("item.quantity");
    expect(await editor.read(CART)).toBe(original);
    await editor.screenshot("request-diff");
    await button("Allow").click();
    await editor.turnEnds();

    await editor.send(checkAgain);
    await editor.answer("Allow");
    await expect(transcript).toContainText("The command succeeded.");
    await editor.turnEnds();
  });

  await test.step("take it back", async () => {
    await chat.getByLabel("Changed files").getByText("cart.js").click();
    await expect(editor.lenses("Undo")).toHaveCount(1);
    await editor.screenshot("review");
    await editor.lenses("Undo").click();
    await expect.poll(() => editor.read(CART)).toBe(original);
    await button("Redo").click();
    await expect.poll(() => editor.read(CART)).toContain("item.quantity");
    await button("Keep All").click();
    await expect(chat.getByLabel("Changed files")).toBeHidden();
  });
});
