import { existsSync } from "node:fs";
import { cp, mkdir, mkdtemp, readdir, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { root } from "../../scripts/paths.mjs";
import { run } from "../../scripts/run.mjs";
import { connect, folder, said } from "../server/client.ts";

const scratch = await mkdtemp(join(tmpdir(), "acp-host-package-"));
// What `npm run` tells a script about this checkout must not reach an install outside it.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(package|lifecycle|config_local)/.test(name)),
);
const npm = (cwd, ...args) => run("npm", [...args, "--no-audit", "--no-fund", "--prefer-offline"], { cwd, env });

afterAll(() => rm(scratch, { recursive: true, force: true, maxRetries: 10 }));

async function tarball() {
  await npm(root, "pack", "--pack-destination", scratch);
  return join(
    scratch,
    (await readdir(scratch)).find((name) => name.endsWith(".tgz")),
  );
}

/** A repository of the files as they are now, committed or not, and with nothing built. */
async function gitUrl() {
  const cwd = join(scratch, "repository");
  const files = await run("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], { cwd: root });
  for (const file of files.split("\0").filter((file) => file && existsSync(join(root, file)))) {
    await cp(join(root, file), join(cwd, file));
  }
  const author = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"];
  for (const args of [["init"], ["add", "."], [...author, "commit", "-m", "Test"]]) await run("git", args, { cwd });
  return `git+${pathToFileURL(cwd)}`;
}

describe.each([
  { from: "npm pack", source: tarball },
  { from: "a git URL", source: gitUrl },
])("the server, installed from $from", ({ source }) => {
  const cwd = join(scratch, `${source.name} user`);

  beforeAll(async () => {
    await mkdir(cwd);
    await writeFile(join(cwd, "package.json"), JSON.stringify({ private: true, type: "module" }));
    await npm(cwd, "install", await source());
  });

  test("acp-host-server completes a turn", async () => {
    expect(await npm(cwd, "exec", "--call", "acp-host-server --version")).toMatch(/\d+\.\d+\.\d+/);
    const client = await connect([join(cwd, "node_modules/acp-host/dist/acp-server.js"), "--store", folder()]);
    const session = await client.newSession(folder({ "a.txt": "alpha" }));
    const { stopReason, updates } = await session.prompt("/read a.txt");
    expect(stopReason).toBe("end_turn");
    expect(JSON.stringify(updates)).toContain("alpha");
    await client.stop();
  });

  test("acp-host/server imports, with its types", async () => {
    await writeFile(
      join(cwd, "agent.ts"),
      `import { type Agent, serve } from "acp-host/server";
      const agent: Agent = { async *run() { yield { type: "text", text: "Hello" }; } };
      // @ts-expect-error: the types are real, so they refuse this.
      const wrong: Agent = { run: 1 };
      await serve({ agent, name: "hello", description: "Says hello" }).closed;`,
    );
    const types = ["--typeRoots", join(root, "node_modules/@types"), "--types", "node"];
    const tsc = [
      join(root, "node_modules/typescript/bin/tsc"),
      "--strict",
      "--module",
      "nodenext",
      ...types,
      "agent.ts",
    ];
    await run(process.execPath, tsc, { cwd });
    const client = await connect([join(cwd, "agent.js")]);
    const session = await client.newSession();
    expect(said((await session.prompt("hi")).updates)).toBe("Hello");
    await client.stop();
  });
});
