import { readFile, stat } from "node:fs/promises";
import JSZip from "jszip";
import { expect, test } from "vitest";
import { root, vsix } from "../../scripts/paths.mjs";

const archive = await JSZip.loadAsync(await readFile(vsix));
const files = Object.keys(archive.files).flatMap((name) => /^extension\/(.+)/.exec(name)?.[1] ?? []);
const read = (path) => archive.file(`extension/${path}`).async("string");

test("the package is under 1.5 MB", async () => {
  expect((await stat(vsix)).size).toBeLessThan(1_500_000);
});

test("it holds only what runs, and the licences", () => {
  const others = files.filter((file) => !/^dist\/.*\.(js|css|ttf)$|^media\/.*\.(md|png|svg)$/.test(file));
  expect(others.sort()).toEqual([
    "LICENSE.txt",
    "changelog.md",
    "dist/THIRD-PARTY-NOTICES.txt",
    "dist/relay.cjs",
    "package.json",
    "readme.md",
  ]);
});

test("nothing in it points to the checkout", async () => {
  for (const file of files) expect((await read(file)).includes(root), file).toBe(false);
});

test("the pages' script has no tag that would end it early or late in its page, and no schemas", async () => {
  expect((await read("dist/webview/pages.js")).match(/<\/?script|\$ZodType/gi)).toBeNull();
});

test("it holds every file that its manifest names for the editor", async () => {
  const { main, icon, contributes } = JSON.parse(await read("package.json"));
  const named = JSON.stringify([main, icon, contributes]).match(/(?<="(\.\/)?)(dist|media)\/[^"]+/g);
  expect(named).toContain("dist/extension.js");
  expect(files).toEqual(expect.arrayContaining(named));
});

test("each bundled package has a permissive licence, and its notice", async () => {
  const notices = (await read("dist/THIRD-PARTY-NOTICES.txt")).split(/^={80}\n/m).slice(1);
  const packages = notices.map(
    (notice) => /^(?<name>\S+) \S+ \((?<licence>.*)\)\n(?<text>[\s\S]*)/.exec(notice).groups,
  );
  expect(packages.map(({ name }) => name)).toEqual(
    expect.arrayContaining(["@agentclientprotocol/sdk", "@vscode/codicons", "ai", "cross-spawn", "preact"]),
  );
  const permissive = ["Apache-2.0", "BlueOak-1.0.0", "BSD-2-Clause", "BSD-3-Clause", "CC-BY-4.0", "ISC", "MIT"];
  expect(packages.filter(({ licence }) => !permissive.includes(licence)).map(({ name }) => name)).toEqual([]);
  // The Apache licence names no holder, so one copy of it serves all. The others must each bring their own.
  const bare = packages.filter(({ licence, text }) => licence !== "Apache-2.0" && !/copyright/i.test(text));
  expect(bare.map(({ name }) => name)).toEqual([]);
  expect(notices.join("")).toContain("TERMS AND CONDITIONS FOR USE, REPRODUCTION, AND DISTRIBUTION");
});
