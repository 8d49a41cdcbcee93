import { mkdir, mkdtemp, readFile, realpath, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { driveEditor } from "../../scripts/editor/drive.mjs";
import { packageHelper } from "../../scripts/editor/helper-extension.mjs";
import { vsix } from "../../scripts/paths.mjs";
import { command, evaluate, heapSize } from "../support/extension-host.mjs";
import { watch, watchStart } from "./watch.mjs";

/** Lets the agent's process and the new page finish starting, so that neither is timed. */
const SETTLE_MS = 400;
/** Lets a new window finish what it does by itself. */
const NEW_WINDOW_MS = 2000;
const KEY_INTERVAL_MS = 100;

/** One editor with the package and the baseline installed. `ours` and `baseline` each run a workload in a new page. */
export async function startClients() {
  const scratch = await realpath(await mkdtemp(join(tmpdir(), "acp-host-bench-")));
  const cwd = join(scratch, "project");
  const waiting = join(scratch, "waiting");
  await mkdir(cwd);
  await writeFile(waiting, "");
  const agent = { command: process.execPath, args: [join(import.meta.dirname, "load-agent.mjs"), scratch] };
  const helpers = ["bench/chat/baseline", "test/e2e/support/probe"].map((folder) => packageHelper(folder, scratch));
  const editor = await driveEditor({
    target: cwd,
    packages: [vsix, ...(await Promise.all(helpers))],
    settings: { "acpHost.agents": { load: { name: "Load", ...agent } }, "acpHost.defaultAgent": "load" },
  });
  const { page } = editor;
  page.setDefaultTimeout(120_000);
  const view = page.frameLocator("iframe.webview:visible").frameLocator("#active-frame");
  const composer = view.getByLabel("Message", { exact: true });
  const log = view.getByRole("log");

  async function offered(row) {
    await page.locator(".quick-input-box input:visible").fill(row);
    const found = page.locator(".quick-input-widget .monaco-list-row").filter({ hasText: row }).first();
    await found.waitFor();
    return found;
  }

  async function pick(name, row) {
    const ran = command(editor, name);
    await (await offered(row)).click();
    await ran;
  }

  /** A session that was opened before would come from the journal, and not from the agent. */
  async function listNew(workload) {
    const id = `${workload}-${Date.now()}`;
    await writeFile(join(scratch, "listed"), id);
    return id;
  }

  /** When a new page reported the moment. Nothing polls the page meanwhile, since that would slow its start. */
  async function reported(moment) {
    const message = await page.waitForEvent("console", (each) => each.text().startsWith(`${moment} at `));
    return Number(message.text().split(" ").at(-1));
  }

  /** Runs a command, and gives the time at which it began. */
  function begun(name) {
    const run = async (vscode, name) => {
      const now = Date.now();
      await vscode.commands.executeCommand(name);
      return now;
    };
    return evaluate(editor, run, name);
  }

  async function timeOpening(name) {
    const ready = reported("Takes keys");
    const start = await begun(name);
    const time = (await ready) - start;
    await page.keyboard.press("a");
    if ((await composer.inputValue()) !== "a") throw new Error(`After ${name}, the composer did not take a key.`);
    await composer.fill("");
    return { time };
  }

  /** From Open Chat until the agent opens its session. */
  async function timeUntilReady() {
    const opened = join(scratch, "opened");
    await writeFile(opened, "");
    const start = await begun("acpHost.openChat");
    while (!(await readFile(opened, "utf8"))) await sleep(SETTLE_MS);
    return { time: Number(await readFile(opened, "utf8")) - start };
  }

  /** From Enter in the picker. The agent does not wait, so its start and the page's are both timed. */
  async function timeReplay(id, ...picker) {
    await writeFile(join(scratch, "go"), "");
    const ran = command(editor, ...picker);
    await offered(id);
    await sleep(SETTLE_MS);
    const ended = reported("Shows the end");
    const start = Date.now();
    await page.keyboard.press("Enter");
    const time = (await ended) - start;
    await Promise.all([ran, rm(join(scratch, "go")), writeFile(waiting, "")]);
    return { time };
  }

  async function thenClose(name, measured) {
    const figures = await measured;
    await command(editor, name);
    return figures;
  }

  const turnHasEnded = () => view.getByRole("button", { name: "Send", exact: true }).waitFor();

  async function begin(workload) {
    if (workload.startsWith("history")) return pick("acpHost.openSession", await listNew(workload));
    await pick("acpHost.newSession", "Load");
    await view.locator(".welcome").waitFor();
    await composer.fill(workload);
    await composer.press("Enter");
    await log.getByText(workload).waitFor();
  }

  async function measure({ sessions = 1, typing, during = (run) => run() }) {
    await composer.focus();
    while ((await readFile(waiting, "utf8")).length < sessions) await sleep(20);
    await writeFile(waiting, "");
    await log.evaluate(watch);
    await sleep(SETTLE_MS);
    return during(async () => {
      await writeFile(join(scratch, "go"), "");
      let figures;
      const ended = log
        .evaluate(() => window.watched)
        .then((result) => {
          figures = result;
        });
      while (typing && !figures) await Promise.all([page.keyboard.press("a"), sleep(KEY_INTERVAL_MS)]);
      await ended;
      await rm(join(scratch, "go"));
      return figures;
    });
  }

  return {
    editor,
    async ours(workload, { sessions = 1, memory = false, ...options } = {}) {
      for (let n = 1; n < sessions; n++) await begin(workload);
      await begin(workload);
      const figures = await measure({ sessions, ...options });
      await turnHasEnded();
      const whileOpen = memory ? await heapSize(editor) : 0;
      for (let n = 0; n < sessions; n++) {
        // Closing a session that still works would open a dialog.
        await turnHasEnded();
        await command(editor, "acpHost.closeSession");
      }
      if (memory) {
        // The last session to close stays in memory until another opens.
        await this.ours("burst 1");
        figures.memory = whileOpen - (await heapSize(editor));
      }
      return figures;
    },
    setOutliveMinutes: (minutes) =>
      evaluate(
        editor,
        ({ workspace }, value) =>
          workspace.getConfiguration("acpHost.sessions").update("outliveWindowMinutes", value, true),
        minutes,
      ),
    async baseline(workload, options = {}) {
      await command(editor, "baseline.open", { ...agent, cwd }, workload);
      const figures = await measure(options);
      await command(editor, "workbench.action.closeAllEditors");
      return figures;
    },
    opening: {
      ours: () => thenClose("acpHost.closeSession", timeOpening("acpHost.openChat")),
      baseline: () => thenClose("workbench.action.closeAllEditors", timeOpening("baseline.empty")),
    },
    ready: () => thenClose("acpHost.closeSession", timeUntilReady()),
    replay: {
      ours: async (workload) =>
        thenClose("acpHost.closeSession", timeReplay(await listNew(workload), "acpHost.openSession")),
      baseline: (workload) =>
        thenClose(
          "workbench.action.closeAllEditors",
          timeReplay(workload, "baseline.pick", { ...agent, cwd }, workload),
        ),
    },
    /** Runs `use` with a new extension host, in a window that has shown no webview. Its pages report their start. */
    async inNewWindow(use) {
      const script = await page.addInitScript(watchStart);
      const loaded = page.waitForEvent("load");
      // Unlike the browser's own reload, this stores first which tabs have been closed.
      await evaluate(
        editor,
        (vscode) => void setTimeout(vscode.commands.executeCommand, 400, "workbench.action.reloadWindow"),
      );
      await Promise.all([loaded, rm(join(editor.profile, "probe-address"))]);
      await evaluate(editor, (vscode) =>
        Promise.all(vscode.extensions.all.filter(({ id }) => id.includes("acp-host")).map((each) => each.activate())),
      );
      await sleep(NEW_WINDOW_MS);
      if (await page.locator("iframe.webview").count()) throw new Error("The new window has a webview already.");
      return use().finally(() => script.dispose());
    },
    async close() {
      await editor.close();
      await rm(scratch, { recursive: true, force: true });
    },
  };
}
