import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { type RealAgent, realAgent } from "../agents/support/real-agent.ts";
import { fakeAgent } from "../support/fake-agent.ts";
import { expect, test } from "./support/index.ts";

let claude: RealAgent;
test.beforeAll(async () => {
  claude = await realAgent("claude");
});
test.afterAll(() => claude.dispose());

test("sessions run side by side, outlast a reload and a kill, and go on", async ({ launch, scratch }) => {
  const gate = join(scratch, "gate");
  const counter = fakeAgent(
    (agent, gate) =>
      agent.onPrompt(async (text) => {
        if (text.includes("<earlier_conversation>")) return agent.say(`I was told of ${/marm\w+/.exec(text)}.`);
        if (text.startsWith("Finish")) return agent.waitForFile(gate).then(() => agent.say("All finished."));
        for (let n = 1; ; n++) await agent.sleep(100, agent.say(`${text.endsWith("too") ? "tock" : "tick"}${n} `));
      }),
    gate,
  );
  const editor = await launch({
    settings: {
      "acpHost.agents": {
        claude: { ...claude.entry, name: "Claude" },
        counter: { ...counter.entry, name: "Counter" },
        second: { ...counter.entry, name: "Second" },
      },
      "acpHost.defaultAgent": "claude",
      "acpHost.sessions.outliveWindowMinutes": 0,
    },
  });
  const { page, transcript, composer } = editor;
  const row = (text) => page.locator(".part.sidebar").getByRole("treeitem").filter({ hasText: text });
  const badge = page
    .locator(".part.activitybar")
    .getByRole("tab", { name: /ACP Host/ })
    .locator(".badge-content");
  const fillPicker = async (command, title, text, accept = () => page.keyboard.press("Enter")) => {
    await editor.command(`ACP Host: ${command}`);
    await expect(editor.picker.locator(".quick-input-title")).toHaveText(title);
    await editor.picker.getByRole("textbox").fill(text);
    await accept();
  };
  const choose = (text) => () => editor.picker.getByRole("option").filter({ hasText: text }).click();
  const newSession = async (agent) => {
    await fillPicker("New Session", "New Session", agent, choose(agent));
    await expect(editor.activeTab).toHaveText(agent);
    await expect(transcript).not.toContainText(/t[io]ck|codeword/);
  };
  const lastTick = async () => Number(/tick(\d+)(?![\s\S]*tick)/.exec(await transcript.innerText())?.[1]);

  await test.step("one session waits for permission in the background while two others stream", async () => {
    const { promise: inBackground, resolve: moveOn } = deferred();
    claude.model.script(async () => {
      await inBackground;
      return { say: "I will note the codeword.", call: claude.tools.shell("touch noted.txt") };
    });
    await editor.openChat();
    await editor.send("The codeword is marmalade");
    await expect(transcript).toContainText("marmalade");
    await newSession("Second");
    await editor.send("Stream too");
    await expect(transcript).toContainText("tock1");
    await newSession("Counter");
    await editor.send("Count");
    await expect(transcript).toContainText("tick3");
    moveOn();
    await expect(editor.notifications.filter({ hasText: "Claude needs your permission" })).toBeVisible();
    await expect(badge).toHaveText("1");
    await expect(editor.modal).toBeHidden();
    await expect(transcript).toContainText(`tick${(await lastTick()) + 3}`);
    await composer.fill("a draft to keep");
    await page
      .locator(".part.activitybar")
      .getByRole("tab", { name: /ACP Host/ })
      .click();
    await expect(row("needs you")).toHaveAttribute("aria-posinset", "1");
    await expect(row("Claude")).toContainText("needs you");
    await expect(row("Counter")).toContainText("working");
    await expect(row("Second")).toContainText("working");
    await editor.screenshot("history-side-by-side");
  });

  await test.step("after a reload all transcripts and the draft are there, and no agent has started", async () => {
    const tick = await lastTick();
    const order = await page.locator(".tabs-container .tab").allTextContents();
    await editor.reload();
    await expect(transcript).toContainText(`tick${tick} `);
    await expect(composer).toHaveValue("a draft to keep");
    await expect(row("cut short")).toHaveCount(3);
    await editor.screenshot("history-cut-short");
    await row("Second").click();
    await expect(transcript).toContainText("tock5 ");
    await row("Claude").click();
    await expect(transcript).toContainText("I will note the codeword.");
    await expect(page.locator(".tabs-container .tab")).toHaveText(order);
    expect(counter.starts()).toHaveLength(2);
  });

  await test.step("Claude goes on with its earlier context", async () => {
    claude.model.script({ say: "It is the jam." });
    await editor.send("What was it?");
    await expect(transcript).toContainText("It is the jam.");
    const request = claude.model.requests.find((messages) => messages.includes("What was it?"));
    expect(request).toContain("The codeword is marmalade");
    expect(request).not.toContain("earlier_conversation");
  });

  await test.step("a session is renamed, and continued with another agent, which shows what is sent", async () => {
    await fillPicker("Rename Session…", "Rename Session", "Jam $(bug)");
    await expect(row("Claude")).toContainText(/Jam \$\u200b\(bug\)/);
    await fillPicker("Continue with Another Agent…", "Continue with Another Agent", "Counter", choose("Counter"));
    await editor.chat.getByRole("button", { name: "Show What Is Sent" }).click();
    await expect(page.locator(".monaco-editor .view-lines").first()).toContainText("User: The codeword is marmalade");
    await editor.screenshot("history-hand-over");
    await editor.command("View: Close Editor");
    await editor.send("Go on");
    await expect(editor.chat.getByText(/Counter may do things unasked that Claude in “Manual” did not/)).toBeVisible();
    await editor.chat.getByRole("button", { name: "Resume" }).click();
    await expect(transcript).toContainText("I was told of marmalade.");
  });

  await test.step("Open Session searches the full text, and a session that finishes out of view says so", async () => {
    await editor.send("Finish later");
    await expect(transcript).toContainText("Finish later");
    await fillPicker("Open Session…", "Open Session", "TICK2 tick3", choose("tick2 tick3"));
    await expect(composer).toHaveValue("a draft to keep");
    await writeFile(gate, "");
    await expect(row("ended, unread")).toBeVisible();
    await editor.notifications
      .filter({ hasText: "Counter has finished" })
      .getByRole("button", { name: "Show" })
      .click();
    await expect(transcript).toContainText("All finished.");
    await expect(badge).toBeHidden();
  });

  await test.step("after kill -9 of the extension host, the running turn is there and says how it ended", async () => {
    await editor.send("Count again");
    await expect(transcript).toContainText("tick20 ");
    const order = await page.locator(".tabs-container .tab").allTextContents();
    process.kill(await editor.evaluate(() => process.pid), "SIGKILL");
    await expect(transcript).toContainText("The editor closed before this turn ended.", { timeout: 60_000 });
    await expect(transcript).toContainText("Count again");
    await expect(transcript).toContainText("tick10 ");
    await expect(page.locator(".tabs-container .tab")).toHaveCount(4);
    await expect(page.locator(".tabs-container .tab")).toHaveText(order);
    await editor.screenshot("history-after-kill");
  });

  await test.step("a session is exported, and Delete asks first and says what goes", async () => {
    const jam = row("Jam").filter({ hasText: "Claude" });
    await jam.click();
    await expect(transcript).toContainText("It is the jam.");
    await editor.command("ACP Host: Export Session…");
    await expect(editor.picker.getByRole("textbox")).toHaveValue(/session-jam-bug\.md$/);
    await page.keyboard.press("Enter");
    await expect.poll(() => editor.read("session-jam-bug.md").catch(() => "")).toContain("## Claude\n\nIt is the jam.");
    await editor.command("ACP Host: Delete Session…");
    await expect(editor.modal).toContainText("Claude's own copy is deleted too");
    await editor.screenshot("history-delete");
    await editor.answer("Delete");
    await expect(jam).toBeHidden();
  });

  await test.step("a row's button acts on that row, also just after a click on another", async () => {
    await page.locator(".tab", { hasText: "session-jam-bug.md" }).click({ button: "middle" });
    const tabs = page.locator(".tabs-container .tab");
    await row("Stream too").click();
    await expect(transcript).toContainText("tock5 ");
    await row("Jam").click();
    await row("Stream too").hover();
    await row("Stream too").getByRole("button", { name: "Close Session" }).click();
    await expect(tabs.filter({ hasText: "Stream too" })).toHaveCount(0);
    await expect(tabs).toHaveCount(2);
  });

  await test.step("a command whose row was lost on the way does nothing", async () => {
    await editor.evaluate(({ commands }) => commands.executeCommand("acpHost.closeSession", undefined, undefined));
    await expect(editor.notifications.filter({ hasText: "nothing was done" })).toBeVisible();
    await expect(page.locator(".tabs-container .tab")).toHaveCount(2);
    await editor.command("Notifications: Clear All Notifications");
  });

  await test.step("Open Session in the view's title asks, whichever row has the focus", async () => {
    await row("Jam").click();
    await page.locator(".part.sidebar").getByRole("button", { name: "Open Session" }).click();
    await expect(editor.picker.locator(".quick-input-title")).toHaveText("Open Session");
    await page.keyboard.press("Escape");
  });

  await test.step("the menu of a chat beside the active one does not act on the active one", async () => {
    await row("Jam").click();
    await expect(editor.activeTab).toContainText("Jam");
    await editor.command("View: Move Editor into Group Below");
    const other = page.locator(".editor-group-container:not(.active)").filter({ has: page.locator(".tab") });
    await other.getByRole("button", { name: "More Actions" }).click();
    await page.getByRole("menuitem", { name: "Close Session" }).hover();
    await page.keyboard.press("Enter");
    await expect(editor.picker.getByRole("option")).toHaveCount(2);
    await editor.pick(/^Count/);
    await expect(page.locator(".tabs-container .tab")).toHaveText([/Jam/]);
  });
});

function deferred() {
  let resolve = () => {};
  const promise = new Promise<void>((done) => {
    resolve = done;
  });
  return { promise, resolve };
}
