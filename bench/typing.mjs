// What typing costs in a file with 2,000 unreviewed changes, beside the same file with none, in the real editor.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { driveEditor } from "../scripts/editor/drive.mjs";
import { packageHelper } from "../scripts/editor/helper-extension.mjs";
import { vsix } from "../scripts/paths.mjs";
import { command, evaluate } from "./support/extension-host.mjs";

const HUNKS = 2000;
const ROUNDS = 5;
const TARGET = 2;
/** Words with pauses between them, in which the editor asks for lenses. */
const WORDS = "the quick brown fox jumps over".split(" ");

const scratch = realpathSync(mkdtempSync(join(tmpdir(), "acp-host-bench-")));
const cwd = join(scratch, "project");
const textOf = (mark) =>
  Array.from({ length: HUNKS * 5 }, (_, at) => `line ${at}${at % 5 === 2 ? mark : ""}\n`).join("");
mkdirSync(cwd);
writeFileSync(join(cwd, "changed.txt"), textOf(""));
writeFileSync(join(cwd, "plain.txt"), textOf(" changed"));
const script = `require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method } = JSON.parse(line);
  if (method === "session/prompt") require("node:fs").copyFileSync("plain.txt", "changed.txt");
  const result = { protocolVersion: 1, sessionId: "s", stopReason: "end_turn" };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
});`;
writeFileSync(join(scratch, "agent.cjs"), script);

const editor = await driveEditor({
  target: cwd,
  packages: [vsix, await packageHelper("test/e2e/support/probe", scratch)],
  settings: {
    "acpHost.agents": { copier: { command: process.execPath, args: [join(scratch, "agent.cjs")] } },
    "acpHost.defaultAgent": "copier",
    "editor.quickSuggestions": { other: "off" },
  },
});
try {
  const { page } = editor;
  page.setDefaultTimeout(120_000);
  await command(editor, "acpHost.openChat");
  const chat = page.frameLocator("iframe.webview:visible").frameLocator("#active-frame");
  await chat.getByLabel("Message", { exact: true }).fill("Change it");
  await chat.getByLabel("Message", { exact: true }).press("Enter");
  await chat.getByRole("region", { name: "Changed files" }).waitFor();

  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable");
  async function cpuTime() {
    const { metrics } = await devtools.send("Performance.getMetrics");
    const { user, system } = await evaluate(editor, () => process.cpuUsage());
    return metrics.find(({ name }) => name === "ProcessTime").value * 1000 + (user + system) / 1000;
  }

  const times = { "plain.txt": [], "changed.txt": [] };
  for (let round = 0; round < ROUNDS; round++)
    for (const name of Object.keys(times)) {
      const show = async (vscode, file) => {
        const selection = new vscode.Range(5000, 0, 5000, 0);
        await vscode.window.showTextDocument(vscode.Uri.file(file), { viewColumn: 1, selection });
      };
      await evaluate(editor, show, join(cwd, name));
      if (name === "changed.txt") await page.locator(".codelens-decoration a:visible").first().waitFor();
      await sleep(1500);
      const start = await cpuTime();
      for (const word of WORDS) {
        await page.keyboard.type(`${word} `, { delay: 80 });
        await sleep(600);
      }
      times[name].push(((await cpuTime()) - start) / `${WORDS.join(" ")} `.length);
    }

  const [none, many] = Object.values(times).map((each) => each.toSorted((a, b) => a - b)[Math.floor(ROUNDS / 2)]);
  console.log(
    `| Processor time for a key, page and extension host (median of ${ROUNDS}) | Time | Ratio (at most ${TARGET}) |`,
  );
  console.log(`| --- | --- | --- |\n| With no changes to review | ${none.toFixed(1)} ms | |`);
  console.log(
    `| With 2,000 | ${many.toFixed(1)} ms | ${(many / none).toFixed(1)}${many / none > TARGET ? ", missed" : ""} |`,
  );
} finally {
  await editor.close();
  rmSync(scratch, { recursive: true, force: true });
}
