import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { findInOtherClients, findOnPath, otherClientsFiles } from "../../src/host/agents/discover.ts";
import { draftAgent, secretsOf } from "../../src/host/agents/draft.ts";
import { parseCommandLine, suggestName } from "../../src/host/agents/pasted-command.ts";
import { scratchFolder } from "../support/sessions.ts";

const ZED = JSON.stringify(
  {
    agent_servers: {
      "Mine é": { type: "custom", command: "node", args: ["~/a.js", "http://x//y"], env: { KEY: "k" } },
      old: { command: "old" },
      gemini: { type: "registry" },
      claude: { default_mode: "plan" },
      codex: { env: { KEY: "k" } },
      older: { command: { path: "older", args: ["acp"], env: null } },
    },
  },
  null,
  2,
);

function fromZed(text) {
  const Zed = join(scratchFolder(), "settings.json");
  writeFileSync(Zed, text);
  return findInOtherClients(undefined, { Zed, JetBrains: join(Zed, "missing.json") });
}

test.each([
  ["clean", ZED],
  ["with comments", `// Zed\n${ZED.replaceAll("{\n", "{ /* a */ // b\n")}`],
  ["with trailing commas", ZED.replace(/\n(\s*[}\]])/g, ",\n$1")],
  ["with CRLF", ZED.replaceAll("\n", "\r\n")],
  ["with a BOM", `\ufeff${ZED}`],
])("Zed's settings read the same %s", async (_, text) => {
  const { found, problems } = await fromZed(text);
  expect(problems).toEqual([]);
  expect(found.map(({ entry }) => entry)).toEqual([
    { name: "Mine é", command: "node", args: ["~/a.js", "http://x//y"], env: { KEY: "k" } },
    { name: "old", command: "old", args: [], env: {} },
    { name: "gemini", registry: "gemini", env: {} },
    { name: "codex", registry: "codex-acp", env: { KEY: "k" } },
    { name: "older", command: "older", args: ["acp"], env: {} },
  ]);
});

test("a broken file, an oversized one and a wrong entry are each named", async () => {
  expect((await fromZed('{\n"a": 1\n"b": 2}')).problems).toEqual([expect.stringMatching(/line 3: comma expected/)]);
  expect((await fromZed(" ".repeat(5 * 2 ** 20))).problems).toEqual([expect.stringMatching(/over 4 MiB/)]);
  expect(await fromZed("")).toEqual({ found: [], problems: [] });
  expect(await findInOtherClients({ a: { command: "a", args: "x" }, b: { command: "b" } }, {})).toMatchObject({
    found: [{ id: "b", source: "ACP Client" }],
    problems: [expect.stringMatching(/"a" of ACP Client cannot be imported: "args" must be a list/)],
  });
});

test("the other clients' files are looked for where each system keeps them", () => {
  expect(otherClientsFiles("win32", { APPDATA: "C:\\Data" }, "C:\\Me")).toEqual({
    Zed: "C:\\Data\\Zed\\settings.json",
    JetBrains: "C:\\Me\\.jetbrains\\acp.json",
  });
  expect(otherClientsFiles("darwin", { XDG_CONFIG_HOME: "/x" }, "/me").Zed).toBe("/me/.config/zed/settings.json");
  expect(otherClientsFiles("linux", { XDG_CONFIG_HOME: "/x" }, "/me").Zed).toBe("/x/zed/settings.json");
});

test("a well-known agent on PATH is found, with the arguments that make it speak ACP", async () => {
  const folder = scratchFolder();
  writeFileSync(join(folder, process.platform === "win32" ? "qwen.cmd" : "qwen"), "", { mode: 0o755 });
  vi.stubEnv("PATH", folder);
  onTestFinished(() => vi.unstubAllEnvs());
  expect((await findOnPath()).map(({ entry }) => entry)).toEqual([
    { name: "Qwen Code", command: "qwen", args: ["--acp"] },
  ]);
});

test("no key of an imported agent reaches its settings entry, and its id is a free one", () => {
  const args = ["--api-key", "sk-1", "--token=sk-2", "acp", "--max-tokens", "9"];
  const draft = draftAgent("My Agent!", { command: "a", args, env: { KEY: "sk-3", EMPTY: "" } }, ["my-agent"]);
  expect(draft.id).toBe("my-agent-2");
  expect(JSON.stringify(draft.entry)).not.toContain("sk-");
  expect(draft.entry.args.slice(3)).toEqual(["acp", "--max-tokens", "9"]);
  expect(secretsOf(draft.entry).map((name) => draft.secrets[name])).toEqual(["sk-1", "sk-2", "sk-3"]);
});

test.each([
  ['A=1=2 B="x y" npx -y pkg ""', { command: "npx", args: ["-y", "pkg", ""], env: { A: "1=2", B: "x y" } }],
  ['"C:\\Program Files\\a.cmd" --dir=C:\\b', { command: "C:\\Program Files\\a.cmd", args: ["--dir=C:\\b"], env: {} }],
  ["/my\\ tools/a 'it \"is\"'", { command: "/my tools/a", args: ['it "is"'], env: {} }],
  ["env A=1 agent", { command: "agent", args: [], env: { A: "1" } }],
  ["export A=1 B=2&& agent x", { command: "agent", args: ["x"], env: { A: "1", B: "2" } }],
  ["export A='a; b'; agent", { command: "agent", args: [], env: { A: "a; b" } }],
  ["set A=C:\\a;C:\\b && agent", { command: "agent", args: [], env: { A: "C:\\a;C:\\b" } }],
  ['$env:A="1"; agent', { command: "agent", args: [], env: { A: "1" } }],
  ["env -u A agent", { command: "env", args: ["-u", "A", "agent"], env: {} }],
  ["  A=1 ", undefined],
])("the command line %s is read as it was meant", (line, entry) => expect(parseCommandLine(line)).toEqual(entry));

test.each([
  ["C:\\tools\\goose.exe acp", "goose"],
  ["npx -y @scope/my-agent@latest", "my-agent"],
  ["uv run ./agents/helper.py", "helper"],
])("the name suggested for %s is %s", (line, name) => expect(suggestName(parseCommandLine(line))).toBe(name));
