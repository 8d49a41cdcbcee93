import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { whatApplies } from "../../src/host/palette/applying.ts";
import { obedientAgent, script } from "../review/workspace.ts";
import { machine } from "../support/host.ts";
import { memoryAgent } from "../support/memory-agent.ts";
import { text } from "../support/sessions.ts";

const { commands, menus, keybindings } = manifest.contributes;
const MOST = 35;
/** The editor adds Focus on Sessions View by itself. */
const ADDED_BY_EDITOR = 1;

/** The part of the editor's language of conditions that the palette uses. */
function holds(when, keys) {
  return when.split(" || ").some((all) =>
    all.split(" && ").every((term) => {
      const [whole, not, key, operator, value] = /^(!?)([\w.]+)(?: (==|!=|=~) (\S+))?$/.exec(term) ?? [];
      if (!whole) throw new Error(`Cannot read the condition ${term}`);
      if (operator === "=~") return new RegExp(value.slice(1, -1)).test(keys[key] ?? "");
      return operator ? (keys[key] === value) === (operator === "==") : Boolean(keys[key]) !== Boolean(not);
    }),
  );
}

function listed({ sessions, editHere }, more = {}) {
  const ours = Object.entries(whatApplies(sessions.active, editHere)).map(([key, is]) => [`acpHost.${key}`, is]);
  const keys = { ...Object.fromEntries(ours), "config.acpHost.chat.location": "editor", ...more };
  const isListed = ({ command }) =>
    menus.commandPalette.every((entry) => entry.command !== command || holds(entry.when, keys));
  return commands.filter(isListed).map(({ command }) => command.replace("acpHost.", ""));
}

test("the palette lists what applies, and at most 35 commands in a chat that has changes to review", async () => {
  const window = machine({ agent: obedientAgent(memoryAgent) }).window();
  const without = listed(window);
  expect(without).toEqual(expect.arrayContaining(["openChat", "addAgent", "runSelfTest", "importMcpServers"]));
  expect(without).not.toContain("setMode");
  // An earlier window may have left an Edit Here, which has no chat.
  expect(listed(window, { "config.git.enabled": true, gitOpenRepositoryCount: "1" })).toContain("commitChanges");

  const session = window.add();
  window.sessions.setActive(session);
  expect(listed(window)).toEqual(expect.arrayContaining(["setMode", "moveChatToSideBar"]));
  expect(listed(window)).not.toContain("forkSession");

  const turn = session.prompt(text(script((agent) => agent.write("a.txt", "a\n"))));
  expect(listed(window)).toContain("stop");
  await turn;
  const { review } = session.features;
  await review.settled();
  const ordinary = listed(window, { resourceScheme: "webview-panel", "acpHost.canOpenInTerminal": true });
  expect(ordinary.length + ADDED_BY_EDITOR).toBeLessThanOrEqual(MOST);
  expect(ordinary).toEqual(expect.arrayContaining(["keepAll", "undoLastTurn", "commitChanges", "forkSession"]));
  for (const idle of ["stop", "redo", "allowRequest", "applyToWorkspace", "editHere", "moveChatToTab"])
    expect(ordinary).not.toContain(idle);
  expect(listed(window, { resourceScheme: "file" })).toContain("editHere");

  await review.keep();
  expect(listed(window)).not.toContain("keepAll");
  expect(listed(window)).toContain("undoLastTurn");
});

test("a command that the palette never lists has a key, a menu or a button", () => {
  const { commandPalette, ...others } = menus;
  const elsewhere = [...Object.values(others).flat(), ...keybindings].map(({ command }) => command);
  const never = commandPalette.filter(({ when }) => when === "false").map(({ command }) => command);
  // Following has a button in the composer.
  expect(never.filter((command) => !elsewhere.includes(command))).toEqual(["acpHost.toggleFollow"]);
});

test("each context key that the palette asks for is set somewhere", () => {
  const folders = ["src/editor", "src/host/palette"];
  const files = folders.flatMap((folder) =>
    readdirSync(folder, { recursive: true }).map((name) => `${folder}/${name}`),
  );
  const source = files.flatMap((path) => (path.endsWith(".ts") ? readFileSync(path, "utf8") : [])).join("");
  const keys = menus.commandPalette.flatMap(({ when }) => when.match(/(?<=(?<!config\.)acpHost\.)\w+/g) ?? []);
  expect(keys.filter((key) => !new RegExp(`["\\.]${key}"|^    ${key}[:,]`, "m").test(source))).toEqual([]);
});
