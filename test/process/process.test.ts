import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { build } from "esbuild";
import { afterAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { describeExit, ownNode, startProcess } from "../../src/platform/process.ts";
import { mergeEnvironments } from "../../src/platform/process-command.ts";
import { isRunning } from "../support/processes.ts";

const windows = process.platform === "win32";
const folder = await mkdtemp(join(tmpdir(), "acp host é-"));
const stubborn = join(import.meta.dirname, "stubborn.cjs");
const node = (source, options = {}) => startProcess({ ...ownNode, args: ["-e", source], ...options });
const firstLine = async (stream) => JSON.parse((await once(stream, "data"))[0]);

afterAll(() => rm(folder, { recursive: true, force: true, maxRetries: 10 }));

describe("starting", () => {
  test("a missing command is named, with the next step", async () => {
    await expect(startProcess({ command: "no-such-agent" })).rejects.toMatchObject({
      reason: "command",
      message: expect.stringMatching(
        /^The command "no-such-agent" was not found on PATH. Install it, or give its full path.*after an install/,
      ),
    });
    await expect(startProcess({ command: "./gone", cwd: folder })).rejects.toThrow('"./gone" does not exist');
  });

  test.skipIf(windows)(
    "no program or interpreter is taken from the project, even with . or nothing in PATH",
    async () => {
      const [project, tools] = await Promise.all([mkdtemp(join(folder, "p")), mkdtemp(join(folder, "t"))]);
      for (const name of ["agent", "sh", "only-here"]) {
        await writeFile(join(project, name), "#!/bin/sh\necho project", { mode: 0o755 });
      }
      await writeFile(join(tools, "agent"), "#!/usr/bin/env sh\necho installed", { mode: 0o755 });
      const start = (command) => startProcess({ command, cwd: project, env: { PATH: `.::${tools}:/bin` } });
      expect(await text((await start("agent")).stdout)).toBe("installed\n");
      await expect(start("only-here")).rejects.toMatchObject({ reason: "command" });
      expect(await text((await start("./agent")).stdout)).toBe("project\n");
    },
  );

  test.skipIf(windows)("the full path of an agent from nvm or Homebrew is enough, with the Dock's PATH", async () => {
    const bin = await mkdtemp(join(folder, "bin"));
    await symlink(process.execPath, join(bin, "managed-node"));
    await writeFile(join(bin, "agent"), "#!/usr/bin/env managed-node\nconsole.log(6 * 7)", { mode: 0o755 });
    const start = (cwd) => startProcess({ command: join(bin, "agent"), cwd, env: { PATH: "/usr/bin:/bin" } });
    expect(await text((await start(await mkdtemp(join(folder, "p")))).stdout)).toContain("42");
    await expect(start(bin)).rejects.toMatchObject({ reason: "interpreter" });
  });

  test("a missing folder is not blamed on the command", async () => {
    await expect(node("", { cwd: join(folder, "gone") })).rejects.toMatchObject({ reason: "folder" });
  });

  test.runIf(!windows).each(["/usr/bin/env node", "/usr/bin/env -S node --no-warnings", "/missing/node"])(
    "a script that starts with #!%s and finds no node names it",
    async (line) => {
      const command = join(folder, "script");
      await writeFile(command, `#!${line}\n`, { mode: 0o755 });
      await expect(startProcess({ command, env: { PATH: folder } })).rejects.toMatchObject({
        reason: "interpreter",
        message: expect.stringMatching(/needs "(\/missing\/)?node"/),
      });
    },
  );

  test("a shim in a folder with spaces starts, and an argument with spaces arrives whole", async () => {
    await writeFile(join(folder, "echo.cjs"), "console.log(JSON.stringify(process.argv.slice(2)))");
    await writeFile(join(folder, "shim.cmd"), `@"${process.execPath}" "%~dp0echo.cjs" %*\r\n`);
    await writeFile(join(folder, "shim"), `#!/bin/sh\nexec "${process.execPath}" "\${0%/*}/echo.cjs" "$@"\n`, {
      mode: 0o755,
    });
    const args = ["two words", "a&b;$X", 'say "hi"', ""];
    const shim = await startProcess({ command: "shim", args, env: { PATH: folder } });
    expect(JSON.parse(await text(shim.stdout))).toEqual(args);
  });

  test("the environment is inherited unless that is turned off", async () => {
    const print = "console.log(JSON.stringify([process.env.VITEST, process.env.ADDED]))";
    const env = { ADDED: "yes" };
    expect(await firstLine((await node(print, { env })).stdout)).toEqual(["true", "yes"]);
    expect(await firstLine((await node(print, { env, inheritEnv: false })).stdout)).toEqual([null, "yes"]);
  });

  test("only the editor's own program is told to run as Node", async () => {
    vi.stubEnv("ELECTRON_RUN_AS_NODE", "1");
    onTestFinished(() => vi.unstubAllEnvs());
    const print = "console.log(Boolean(process.env.ELECTRON_RUN_AS_NODE))";
    const own = await startProcess({ command: process.execPath, args: ["-e", print] });
    expect(await firstLine(own.stdout)).toBe(true);
    const other = await startProcess({ command: `"${process.execPath}" -e "${print}"`, shell: true });
    expect(await firstLine(other.stdout)).toBe(false);
  });

  test("a shell does not run the person's .bashrc", async () => {
    await writeFile(join(folder, ".bashrc"), "echo noise");
    const shell = await startProcess({ command: "echo ran", shell: true, env: { HOME: folder, SHLVL: undefined } });
    expect((await text(shell.stdout)).trim()).toBe("ran");
  });

  test("on Windows, PATH replaces Path", () => {
    const layers = [
      { Path: "old", GONE: "1" },
      { PATH: "new", GONE: undefined },
    ];
    expect(mergeEnvironments(layers, "win32")).toEqual({ PATH: "new" });
    expect(mergeEnvironments(layers, "linux")).toEqual({ Path: "old", PATH: "new" });
  });
});

describe.concurrent("ending", () => {
  test("the exit comes after the last output", async () => {
    const child = await node("console.error('npm error 404'); process.exitCode = 1");
    const printed = [];
    child.stderr.on("data", (chunk) => printed.push(chunk));
    expect(describeExit(await child.exited)).toBe("exit code 1");
    expect(printed.join("")).toContain("npm error 404");
  });

  test("a process that leaves when its input ends gets no signal", async () => {
    const child = await node("process.stdin.resume()");
    await child.stop(30_000);
    expect(await child.exited).toEqual({ code: 0, signal: null });
  });

  test("nothing is left of a tree that ignores EOF and SIGTERM, and a neighbour is untouched", async () => {
    const neighbour = await node("process.stdin.resume()");
    const child = await startProcess({ ...ownNode, args: [stubborn] });
    const pids = await firstLine(child.stdout);
    expect(pids.filter(isRunning)).toEqual(pids);
    await Promise.all([child.stop(50), child.stop(50)]);
    expect(pids.filter(isRunning)).toEqual([]);
    expect(isRunning(neighbour.pid)).toBe(true);
    await neighbour.stop();
  });

  test("a crash is reported though a child holds the outputs open, and stop ends that child", async () => {
    const child = await node(`
      const args = ["-e", "setTimeout(() => {}, 120000)"];
      console.log(child_process.spawn(process.execPath, args, { stdio: "inherit", detached: true }).pid);
      process.exit(3)`);
    const pid = await firstLine(child.stdout);
    expect((await child.exited).code).toBe(3);
    expect(isRunning(pid)).toBe(true);
    await child.stop();
    expect(isRunning(pid)).toBe(false);
  });

  test("no tree outlives an owner that is killed, in a minified bundle and with no node on PATH", async ({
    expect,
  }) => {
    const outfile = join(folder, "owner.cjs");
    const contents = `
      import { ownNode, startProcess } from "../../src/platform/process.ts";
      startProcess({ ...ownNode, args: [process.argv[2]] }).then((child) => child.stdout.pipe(process.stdout));`;
    await build({
      stdin: { contents, resolveDir: import.meta.dirname },
      outfile,
      bundle: true,
      minify: true,
      platform: "node",
    });
    const owner = spawn(process.execPath, [outfile, stubborn], { env: { PATH: folder } });
    const pids = await firstLine(owner.stdout);
    owner.kill("SIGKILL");
    await expect.poll(() => pids.filter(isRunning), { interval: 200 }).toEqual([]);
  });
});
