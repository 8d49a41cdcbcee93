import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { acpxPackage, agentNode, installPackage } from "../../scripts/agents.mjs";
import { folder, SERVER } from "../server/client.ts";

test.each([
  ["--approve-all", "completed", "new"],
  ["--deny-all", "failed", "old"],
])("acpx, an independent client, completes a turn with %s", async (policy, status, content) => {
  const node = await agentNode();
  const acpx = join(await installPackage(acpxPackage), "acpx/dist/cli.js");
  const cwd = folder({ "a.txt": "old" });
  const flags = ["--agent", `"${process.execPath}" "${SERVER}"`, "--cwd", cwd, "--format", "json", policy];
  const { stdout, stderr } = spawnSync(node, [acpx, ...flags, "exec", "/replace a.txt old new"], {
    env: { HOME: folder(), PATH: dirname(node) },
    encoding: "utf8",
    timeout: 60_000,
  });

  const messages = stdout.match(/^\{.*/gm)?.map((line) => JSON.parse(line)) ?? [];
  expect(messages, stderr).toContainEqual(expect.objectContaining({ method: "session/request_permission" }));
  expect(messages.findLast(({ params }) => params?.update?.status).params.update.status).toBe(status);
  expect(messages).toContainEqual(expect.objectContaining({ result: { stopReason: "end_turn" } }));
  expect(readFileSync(join(cwd, "a.txt"), "utf8")).toBe(content);
});
