import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, dirname, join, relative } from "node:path";
import { agentNode, sandboxPackage } from "../../scripts/agents.mjs";
import { root } from "../../scripts/paths.mjs";
import { git, writeFiles } from "../review/workspace.ts";
import { expect, test } from "./support/index.ts";

test("an unattended task installs its sandbox, shows what that stops, and is applied", async ({
  launch,
  workspace,
  scratch,
}) => {
  const server = createServer((_, response) => response.end("reached")).listen(0, "127.0.0.3");
  await once(server.unref(), "listening");
  const host = `127.0.0.3:${server.address().port}`;
  const args = [join(root, "test/agents/support/sandbox-agent.mjs")];
  const editor = await launch({
    files: { "a.txt": "one\n" },
    env: { PATH: [dirname(await agentNode()), process.env.PATH].join(delimiter), npm_config_prefer_offline: "true" },
    settings: {
      "acpHost.registry.url": "",
      "acpHost.agents": { scripted: { name: "Scripted", command: process.execPath, args } },
      "acpHost.worktrees.folder": scratch,
      "git.enabled": true,
      "git.openRepositoryInParentFolders": "always",
    },
  });
  const { chat, transcript, modal } = editor;
  for (const each of [["init"], ["add", "-A"], ["commit", "-m", "Begin"]]) git(workspace, ...each);

  await test.step("it asks before it installs, and shows that the session is confined", async () => {
    await editor.command("ACP Host: New Unattended Task…");
    await expect(modal).toContainText(sandboxPackage);
    await editor.answer("Install");
    await expect(editor.picker).toContainText("Scripted", { timeout: 180_000 });
    await editor.pick("Scripted");
    await expect(transcript).toContainText("This session is in a sandbox");
    await expect(editor.activeTab).toContainText("Sandbox:");
  });

  await test.step("a refused write is a line, and another host is a card", async () => {
    const commit = "git -c user.name=A -c user.email=a@example.invalid commit -qam Two";
    const edits = `echo two >a.txt; ${commit}; mkdir .vscode; echo {} >.vscode/tasks.json`;
    await editor.send(
      JSON.stringify({ shell: `${edits}; touch '${workspace}/escaped'; curl -s ${host}; echo " at ${host} "` }),
    );
    await expect(transcript).toContainText(`The sandbox refused a write to ${workspace}/escaped.`);
    await chat
      .getByRole("region", { name: `Connect to ${host}` })
      .getByRole("button", { name: "Always" })
      .click();
    await expect(transcript).toContainText("reached");
    await editor.turnEnds();
    await expect(transcript.getByTitle("This address is inside the sandbox").first()).toHaveText(host);
    await expect(transcript.getByRole("link", { name: host })).toHaveCount(0);
    expect([existsSync(join(workspace, "escaped")), await editor.read("a.txt")]).toEqual([false, "one\n"]);
  });

  await test.step("the status bar says what it can reach", async () => {
    await expect(async () => {
      if (await modal.isVisible()) await editor.answer("Cancel");
      await editor.statusBar.getByText("Sandbox").click();
      // The setting is written while the connection goes ahead.
      await expect(modal).toContainText(host, { timeout: 3000 });
    }).toPass({ timeout: 60_000 });
    await editor.answer("Cancel");
  });

  async function seesBothFiles() {
    const tab = editor.page.locator(".tab", { hasText: "Changes in the worktree (2 files)" });
    await expect(tab).toBeVisible();
    await tab.click({ button: "middle" });
    await expect(tab).toBeHidden();
  }

  await test.step("the bar shows all its work, committed or not", async () => {
    await chat.getByRole("button", { name: "Show Its Changes" }).click();
    await seesBothFiles();
  });

  await test.step("Apply points out what runs by itself, and offers to show it first", async () => {
    const apply = chat.getByRole("button", { name: "Apply to Workspace" });
    await apply.click();
    await expect(modal).toContainText(".vscode/tasks.json");
    await editor.answer("Show Changes");
    await seesBothFiles();
    expect(await editor.read("a.txt")).toBe("one\n");
    await apply.click();
    await editor.answer("Apply");
    await expect(transcript).toContainText("Applied 2 files");
    expect(git(workspace, "status", "--short")).toBe(" M a.txt\n?? .vscode/\n");
  });

  await test.step("the editor's git runs nothing of a repository that is made in the worktree", async () => {
    const home = readdirSync(scratch).find((name) => name.startsWith("wt-"));
    // The editor looks at them in this order, and the second shows that it would have run something.
    for (const [name, top] of [
      ["confined", join(scratch, home, "files/made")],
      ["ordinary", join(scratch, "made")],
    ]) {
      writeFiles(top, { "b.txt": "" });
      git(top, "init");
      git(top, "config", "core.fsmonitor", `touch '${scratch}/${name}'; false`);
      await editor.openFile(relative(workspace, join(top, "b.txt")));
    }
    await expect.poll(() => existsSync(join(scratch, "ordinary"))).toBe(true);
    expect(existsSync(join(scratch, "confined"))).toBe(false);
  });
});
