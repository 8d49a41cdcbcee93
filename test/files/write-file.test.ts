import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { expect, test } from "vitest";
import { isHalfWritten, whenFree, writeInPlace } from "../../src/platform/write-file.ts";
import { scratchFolder } from "../support/sessions.ts";

test.each(["longer than it was\n", "short\n", ""])(
  "a write of %j keeps the file, its hard links and its mode",
  async (text) => {
    const [file, link] = ["file", "link"].map((name) => join(scratchFolder(), name));
    fs.writeFileSync(file, "as it was\n", { mode: 0o640 });
    fs.linkSync(file, link);
    const { ino, mode } = fs.statSync(file);
    await writeInPlace(file, Buffer.from(text));
    expect(fs.readFileSync(link, "utf8")).toBe(text);
    expect(fs.statSync(file)).toMatchObject({ ino, mode });
  },
);

test.runIf(process.platform !== "win32")("a write that runs out of space leaves the old file, or none", () => {
  const folder = scratchFolder();
  fs.writeFileSync(join(folder, "old"), "as it was\n");
  const contents = `import { writeInPlace } from "../../src/platform/write-file.ts";
    for (const name of ["old", "new"]) writeInPlace(name, Buffer.alloc(100_000, 1)).catch(({ code }) => console.log(code));`;
  const outfile = join(scratchFolder(), "write.cjs");
  buildSync({ stdin: { contents, resolveDir: import.meta.dirname }, bundle: true, platform: "node", outfile });
  const limited = ["-c", 'ulimit -f 8; exec "$0" "$1"', process.execPath, outfile];
  expect(spawnSync("sh", limited, { cwd: folder, encoding: "utf8" }).stdout).toBe("EFBIG\nEFBIG\n");
  expect(fs.readdirSync(folder)).toEqual(["old"]);
  expect(fs.readFileSync(join(folder, "old"), "utf8")).toBe("as it was\n");
});

test("on Windows a write waits while the file is held, and other errors come at once", async () => {
  const failing =
    (...codes) =>
    () => {
      if (codes.length > 0) throw Object.assign(new Error(codes[0]), { code: codes.shift() });
      return "written";
    };
  expect(await whenFree(failing("EPERM", "EBUSY", "EACCES"), "win32")).toBe("written");
  await expect(whenFree(failing("ENOSPC"), "win32")).rejects.toThrow("ENOSPC");
  await expect(whenFree(failing("EPERM"), "linux")).rejects.toThrow("EPERM");
});

test("tells a write that was killed between its steps from another edit", () => {
  const half = (...texts) => isHalfWritten(...texts.map((text) => Buffer.from(text)));
  expect([half("abCD", "ab", "ABCD"), half("ABcd", "abcd", "AB"), half("abXY", "ab", "ABCD")]).toEqual([
    true,
    true,
    false,
  ]);
});
