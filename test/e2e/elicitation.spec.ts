import { fakeAgent } from "../support/fake-agent.ts";
import { expect, test } from "./support/index.ts";

function script(agent) {
  const choice = (title, description) => ({ const: title.toLowerCase(), title, description });
  const requestedSchema = {
    type: "object",
    required: ["store", "port"],
    properties: {
      store: {
        type: "string",
        title: "Store",
        oneOf: [choice("Redis", "Shared between processes"), choice("SQLite", "One file, <b>no</b> server")],
      },
      port: { type: "integer", title: "Port", description: "Where it listens", minimum: 1024 },
      extras: { type: "array", title: "Extras", items: { anyOf: [choice("Metrics"), choice("Tracing")] } },
      seed: { type: "boolean", title: "Fill it with sample data", default: true },
    },
  };
  const ask = async (request) => agent.say(JSON.stringify(await agent.request("elicitation/create", request)));
  const words = (text) => ({ type: "text", text });

  async function delegate() {
    const entries = ["completed", "in_progress"].map((status, at) => ({
      content: `Step ${at}`,
      status,
      priority: "low",
    }));
    const subagent = (state) => agent.update({ sessionUpdate: "subagent_update", sessionId: "child", ...state });
    const child = (update) => agent.send({ method: "session/update", params: { sessionId: "child", update } });
    agent.update({ sessionUpdate: "plan", entries });
    agent.update({
      sessionUpdate: "notice",
      severity: "warning",
      title: "Near the limit",
      description: "Resets at 9.",
    });
    agent.update({
      sessionUpdate: "compaction_update",
      compactionId: "c",
      status: "completed",
      summary: [words("So far")],
    });
    subagent({ title: "Find the cache", capabilities: { cancel: {} }, state: { state: "running" } });
    child({ sessionUpdate: "agent_message_chunk", content: words("It is in store.ts.") });
    const toolCall = { toolCallId: "t", title: "npm test", kind: "execute", rawInput: { command: "npm test" } };
    const options = [{ optionId: "yes", name: "Allow", kind: "allow_once" }];
    await agent.request("session/request_permission", { sessionId: "child", toolCall, options });
    child({ sessionUpdate: "tool_call_update", toolCallId: "t", status: "completed" });
    await agent.cancelled;
    subagent({ state: { state: "idle", stopReason: "cancelled" } });
    return { stopReason: "end_turn" };
  }

  async function propose() {
    const content = [{ type: "content", content: words("## The plan\n\n1. Move the **fill**\n2. Test it") }];
    await agent.ask({ toolCallId: "plan", title: "Approve Plan", kind: "switch_mode", content });
    return { stopReason: "end_turn", usage: { totalTokens: 5250, inputTokens: 5000, outputTokens: 250 } };
  }

  agent.onPrompt((prompt) => {
    if (prompt === "delegate") return delegate();
    if (prompt === "plan") return propose();
    if (prompt === "form") return ask({ mode: "form", message: "How should the cache be set up?", requestedSchema });
    return ask({ mode: "url", message: "Enter the code ABCD-1234.", elicitationId: "e", url: prompt });
  });
}

test("an agent's questions, subagents and plans", async ({ launch }) => {
  const agent = fakeAgent(script);
  const editor = await launch({
    settings: {
      "acpHost.agents": { fake: agent.entry },
      "acpHost.defaultAgent": "fake",
      "acpHost.permissions.prompt": "inline",
    },
  });
  const { chat, transcript, page } = editor;
  const card = chat.getByRole("region", { name: /^Fake asks/ });
  const port = card.getByLabel("Port");
  await editor.openChat();

  await test.step("a form leaves the focus alone, and says what is wrong", async () => {
    await editor.send("form");
    await expect(card).toContainText("One file, <b>no</b> server");
    await expect(editor.composer).toBeFocused();
    await port.fill("80");
    await port.press("Enter");
    await expect(card.getByRole("alert")).toHaveText(["Choose one.", "Enter at least 1024."]);
    await expect(card.getByRole("radio").first()).toBeFocused();
    await editor.screenshot("elicitation-form");

    expect(await editor.accessibilityViolations()).toEqual([]);
  });

  await test.step("what was entered outlives the page, and is sent typed", async () => {
    await page.keyboard.press("ArrowDown");
    await port.fill("8080");
    await card.getByLabel("Tracing").check();
    await expect(card.getByRole("alert")).toHaveCount(0);
    const frame = await editor.chatFrame();
    await editor.command("Developer: Reload Webviews");
    await expect.poll(() => frame.isDetached()).toBe(true);
    await expect(port).toHaveValue("8080");
    await card.getByRole("button", { name: "Submit" }).click();
    await expect(transcript).toContainText("Store: SQLite");
    await expect
      .poll(() => agent.answers().at(-1)?.result)
      .toEqual({ action: "accept", content: { store: "sqlite", port: 8080, extras: ["tracing"], seed: true } });
  });

  await test.step("in a low window, neither Enter nor Submit sends a field unseen", async () => {
    const size = page.viewportSize();
    await page.setViewportSize({ width: size.width, height: 520 });
    await editor.send("form");
    await expect(card).toBeVisible();
    await page.keyboard.press("Shift+Tab");
    await page.keyboard.press("Space");
    await page.keyboard.press("Tab");
    await page.keyboard.type("8080");
    const seed = card.getByLabel("Fill it with sample data");
    for (const below of [seed, card.getByRole("button", { name: "Submit" })]) await expect(below).not.toBeInViewport();
    await page.keyboard.press("Enter");
    await expect(card.getByLabel("Metrics")).toBeFocused();
    await page.keyboard.press("Enter");
    await expect(seed).toBeFocused();
    await page.keyboard.press("Space");
    await page.keyboard.press("Enter");
    await expect.poll(() => agent.answers().at(-1).result.content).toMatchObject({ store: "redis", seed: false });
    await page.setViewportSize(size);
    await editor.turnEnds();
  });

  await test.step("Stop withdraws a form", async () => {
    await editor.send("form");
    await expect(card).toBeVisible();
    await editor.command("ACP Host: Stop");
    await expect(card).toBeHidden();
    await expect.poll(() => agent.answers().at(-1).result).toEqual({ action: "cancel" });
  });

  await test.step("an address is shown whole, and opened exactly, on a click", async () => {
    const url = "https://login.example.invalid/device?next=a%26b%3Dc";
    const visits = [];
    await page.context().route("https://*.invalid/**", (route) => {
      visits.push(route.request().url());
      return route.fulfill({ body: "Signed in" });
    });
    await editor.send(url);
    await expect(card).toContainText(url);
    await editor.screenshot("elicitation-address");
    expect(visits).toEqual([]);
    await card.getByRole("button", { name: "Open login.example.invalid" }).click();
    // The editor asks too, for a domain that it does not know.
    await editor.answer("Open");
    await expect.poll(() => visits[0]).toBe(url);
    await page.bringToFront();
    await expect(transcript).toContainText("ABCD-1234");
  });

  await test.step("a subagent folds to one line, says that it asks, and can be stopped alone", async () => {
    await editor.send("delegate");
    await expect(chat.locator(".dock")).toContainText("Find the cache");
    await editor.screenshot("elicitation-subagent");
    await chat.getByRole("button", { name: "Allow", exact: true }).click();
    await expect(transcript).not.toContainText("It is in store.ts.");
    await transcript.getByRole("button", { name: /Find the cache/ }).click();
    await expect(transcript).toContainText("It is in store.ts.");
    await transcript.getByRole("button", { name: "Stop this step" }).click();
    await expect.poll(() => agent.received("session/cancel").at(-1)).toEqual({ sessionId: "child" });
  });

  await test.step("a plan that is up for approval reads as a document", async () => {
    await editor.send("plan");
    await expect(transcript.getByRole("heading", { name: "The plan" })).toBeVisible();
    await editor.screenshot("elicitation-plan");
    await chat.getByRole("button", { name: "Allow", exact: true }).click();
    await expect(transcript.getByTitle("5,250 tokens")).toBeVisible();
  });

  await test.step("Yes on the card of an edited plan approves nothing, and offers to send the edits", async () => {
    await editor.send("plan");
    await chat.getByRole("button", { name: "Open and Edit" }).click();
    await expect(page.locator(".monaco-editor.focused")).toContainText("Test it");
    await page.keyboard.press("ControlOrMeta+End");
    await page.keyboard.type("Time it.");
    await chat.getByRole("button", { name: "Allow", exact: true }).click();
    await expect(chat.getByRole("alert")).toContainText("You have edited this plan");
    await editor.screenshot("elicitation-plan-edited");
    await chat.getByRole("button", { name: "Send Plan as Feedback" }).click();
    await expect(transcript).toContainText(/I edited your plan.*Test it\s+Time it\./s);
    await expect(page.getByRole("tab", { name: /Plan\.md/ })).toBeHidden();
    // This agent answers any other prompt with a question.
    await chat.getByRole("button", { name: "Stop", exact: true }).click();
    await editor.turnEnds();
  });

  await test.step("what was written in a plan outlives a reload, and can still be sent", async () => {
    await editor.send("plan");
    await chat.getByRole("button", { name: "Open and Edit" }).click();
    await expect(page.locator(".monaco-editor.focused")).toContainText("Test it");
    await page.keyboard.press("ControlOrMeta+End");
    await page.keyboard.type("Measure it.");
    // A request that has only just appeared takes no key.
    await expect(chat.getByRole("button", { name: "Allow", exact: true })).toBeEnabled();
    await editor.command("ACP Host: Allow Request");
    await expect(chat.getByRole("alert")).toContainText("You have edited this plan");
    await editor.command("File: Save All Files");
    await editor.reload();
    await chat.getByRole("button", { name: "Allow", exact: true }).click();
    await expect(chat.getByRole("alert")).toContainText("You have edited this plan");
    await page.getByRole("tab", { name: /Plan\.md/ }).click();
    await page.locator(".editor-actions").getByRole("button", { name: "Send Plan as Feedback" }).click();
    await expect(transcript).toContainText(/I edited your plan.*Test it\s+Measure it\./s);
    await expect(page.getByRole("tab", { name: /Plan\.md/ })).toBeHidden();
  });
});
