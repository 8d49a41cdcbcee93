// Starts descendants that are hard to end, and prints every pid as JSON once all of them ignore SIGTERM.
const { spawn } = require("node:child_process");
const { once } = require("node:events");

async function start(role, options) {
  const child = spawn(process.execPath, [__filename, role], { stdio: ["ignore", "pipe", "inherit"], ...options });
  const [pids] = await once(child.stdout, "data");
  if (role === "leaver") await once(child, "exit");
  return JSON.parse(pids);
}

const roles = {
  async root() {
    const pids = await Promise.all([
      start("leaf"),
      start("leaf", { detached: true, env: {} }),
      // Windows can find a process only through its parents.
      process.platform === "win32" ? [] : start("leaver"),
    ]);
    return [process.pid, ...pids.flat()];
  },
  leaf: async () => [process.pid],
  // Leaves an orphan in a group of its own.
  leaver: () => start("leaf", { detached: true }),
};

const role = process.argv[2] ?? "root";
process.on("SIGTERM", () => {});
setTimeout(process.exit, 120_000);
roles[role]().then((pids) =>
  process.stdout.write(`${JSON.stringify(pids)}\n`, () => role === "leaver" && process.exit()),
);
