import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { access, constants } from "node:fs/promises";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test } from "vitest";
import { Installs } from "../../src/host/agents/install/installs.ts";
import { describePlan, planInstall, registryPlatform } from "../../src/host/agents/install/plan.ts";
import { scratchFolder } from "../support/sessions.ts";
import { binaryAgent, type Loopback, serve, sha256, tarGz, zip } from "./loopback-registry.ts";

/** Holds bin/agent, with the text "from bzip2". */
const TAR_BZ2 = Buffer.from(
  "QlpoOTFBWSZTWcIDma4AAHJ7gMoAAEBAAP+AAIBzo94QBAggAFRCJp6Q0aGagyaep6gkqM1NGgAAAfdzwchBFkIRUQLHwZAiRSQ6l34ewLFgi7Td1pTAm3viFxuJmD2AczjVe6Kie0aSLVVhIREA/F3JFOFCQwgOZrg=",
  "base64",
);

let server: Loopback;
let root: string;
let installs: Installs;
beforeEach(async () => {
  server = await serve();
  root = scratchFolder();
  installs = new Installs(join(root, "agents"));
});
afterEach(() => server.close());

function install(version, file, bytes, binary = {}, signal = new AbortController().signal) {
  const agent = binaryAgent(version, { archive: server.put(file, bytes), ...binary });
  return installs.install(planInstall(agent), { signal, report() {} });
}
const installText = (version) => install(version, `/${version}.tgz`, tarGz({ "bin/agent": version }));
const programText = async () => readFileSync((await installs.program("sample")).command, "utf8");
const stored = () => readdirSync(installs.folderOf("sample")).map((name) => name.split("-")[0]);

test.each([
  ["/a.tar.gz", () => tarGz({ "./bin/agent": "from gzip" }), "from gzip"],
  ["/a.ZIP?download=1", () => zip({ "bin/agent": "from zip", "bin/empty": "" }), "from zip"],
  ["/a.tar.bz2", () => TAR_BZ2, "from bzip2"],
  ["/agent-1.0-linux", () => Buffer.from("bare"), "bare"],
])("%s installs as a program that can run, and starting it needs no network", async (file, build, text) => {
  const bytes = await build();
  await install("1.0.0", file, bytes, { sha256: sha256(bytes).toUpperCase(), args: ["acp"], env: { A: "b" } });
  server.close();
  const program = await installs.program("sample");
  expect(program).toMatchObject({ args: ["acp"], env: { A: "b" } });
  expect(await programText()).toBe(text);
  await access(program.command, constants.X_OK);
});

test.each([
  ["/a.tgz", tarGz],
  ["/a.zip", zip],
])("%s may link to its own files", async (file, pack) => {
  await install("1.0.0", file, await pack({ "lib/real": "linked", "bin/agent": { to: "../lib/real" } }));
  expect(await programText()).toBe("linked");
});

test("an update keeps one earlier version, and going back and forth needs no download", async () => {
  for (const version of ["1.0.0", "2.0.0", "3.0.0"]) await installText(version);
  server.close();
  expect(stored()).toEqual(["2.0.0", "3.0.0", "installed.json"]);
  await installs.rollBack("sample");
  expect(await programText()).toBe("2.0.0");
  await installs.rollBack("sample");
  expect(await programText()).toBe("3.0.0");
  await installs.remove("sample");
  expect(stored()).toEqual([]);
});

test.each([
  ["a wrong SHA-256", "/a.tgz", tarGz({ "bin/agent": "2" }), { sha256: "0".repeat(64) }, /SHA-256/],
  ["a missing file", "/a.tgz", undefined, {}, /answered 404/],
  ["a connection that drops", "/a.tgz", (response) => response.write("x", () => response.destroy()), {}, /download/],
  ["a download past the limit", "/a", (r) => r.writeHead(200, { "content-length": 3e9 }).write("x"), {}, /2048 MiB/],
  ["a cut archive", "/a.tgz", tarGz({ "bin/agent": "2" }).subarray(0, 60), {}, /Cannot unpack/],
  ["a web page for a zip", "/a.zip", "<html>", {}, /Cannot unpack/],
  ["a web page for a tar.bz2", "/a.tar.bz2", "<html>", {}, /Cannot unpack/],
  ["an archive without the program", "/a.tgz", tarGz({ other: "2" }), {}, /does not hold \.\/bin\/agent/],
  ["an installer", "/a.dmg", "2", {}, /\.dmg file cannot be unpacked/],
  ["a program outside its folder", "/a", "2", { cmd: "..\\..\\agent" }, /leads outside/],
])("%s fails with its cause, and leaves the old version working", async (_, file, bytes, binary, cause) => {
  await installText("1.0.0");
  await expect(install("2.0.0", file, bytes, binary)).rejects.toThrow(cause);
  expect(await programText()).toBe("1.0.0");
  expect(stored()).toEqual(["1.0.0", "installed.json"]);
});

test.each([
  ["/a.tgz", tarGz],
  ["/a.zip", zip],
])("%s never writes outside its folder", async (file, pack) => {
  const up = "../../../..";
  for (const entries of [
    { [`${up}/escaped`]: "x" },
    { [`${root}/escaped`]: "x" },
    { out: { to: up }, "out/escaped": "x" },
    { out: { to: root }, "out/escaped": "x" },
    { a: { to: "." }, "a/b": { to: ".." }, "b/escaped": "x" },
  ]) {
    await expect(install("1.0.0", file, await pack({ "bin/agent": "1", ...entries }))).rejects.toThrow(/Cannot unpack/);
    expect(readdirSync(root, { recursive: true })).toEqual(["agents", join("agents", "sample")]);
  }
});

test("a second install is refused while one runs, and cancelling leaves nothing behind", async () => {
  const cancel = new AbortController();
  const stalled = install("1.0.0", "/slow.tgz", (response) => response.write("x"), {}, cancel.signal);
  await expect.poll(() => server.requests).toContain("/slow.tgz");
  await expect(installText("2.0.0")).rejects.toThrow(/being installed already/);
  cancel.abort();
  await expect(stalled).rejects.toThrow(/aborted/);
  expect(stored()).toEqual([]);
});

test("a record from a newer extension is refused and left as it is", async () => {
  await installText("1.0.0");
  const record = join(installs.folderOf("sample"), "installed.json");
  writeFileSync(record, '{"format": 2}');
  await expect(installText("2.0.0")).rejects.toThrow(/newer ACP Host/);
  expect(readFileSync(record, "utf8")).toBe('{"format": 2}');
  expect(stored()).toEqual(["1.0.0", "installed.json"]);
});

test("while the record cannot be read, a failed change deletes no version, and an install repairs it", async () => {
  await installText("1.0.0");
  await installText("2.0.0");
  writeFileSync(join(installs.folderOf("sample"), "installed.json"), "{");
  await expect(install("3.0.0", "/missing.tgz", undefined)).rejects.toThrow(/answered 404/);
  await expect(installs.rollBack("sample")).rejects.toThrow(/No other version/);
  expect(stored()).toEqual(["1.0.0", "2.0.0", "installed.json"]);
  await installText("3.0.0");
  expect(await programText()).toBe("3.0.0");
  expect(stored()).toEqual(["3.0.0", "installed.json"]);
});

test("each system gets its own binary, or else the package", () => {
  const binary = { "windows-x86_64": { archive: "w.zip", cmd: "a" }, "darwin-aarch64": { archive: "m.zip", cmd: "a" } };
  const agent = { id: "a", name: "A", version: "1.0.0", distribution: { binary, npx: { package: "a" } } };
  const shown = (...system) => describePlan(planInstall(agent, registryPlatform(...system)), "/agents/a");
  expect(shown("win32", "x64")).toBe("Download: w.zip\nSHA-256: not given, so it cannot be checked\nInto: /agents/a");
  expect(shown("darwin", "arm64")).toContain("Download: m.zip");
  expect(shown("linux", "x64")).toContain("Package: a@1.0.0");
});

test.each([
  ["npx", "@scope/a", "@scope/a@1.0.0"],
  ["npx", "a@latest", "a@1.0.0"],
  ["npx", "a@2.0.0-rc.1", "a@2.0.0-rc.1"],
  ["uvx", "a[acp]@2.0", "a[acp]==2.0"],
  ["uvx", "a==2.0", "a==2.0"],
  ["npx", "--global", undefined],
  ["npx", "../a", undefined],
])("the %s package %s is pinned as %s", (kind, name, spec) => {
  expect(planInstall({ version: "1.0.0", distribution: { [kind]: { package: name } } })?.spec).toBe(spec);
});
