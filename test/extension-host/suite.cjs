// Runs inside the extension host, under @vscode/test-electron on a desktop and under code-server.
const assert = require("node:assert/strict");
const { subscribe } = require("node:diagnostics_channel");
const { readFileSync } = require("node:fs");
const { Session } = require("node:inspector");
const { setTimeout: delay } = require("node:timers/promises");
const vscode = require("vscode");

const extension = vscode.extensions.getExtension("acp-host.acp-host");
const children = [];
subscribe("child_process", ({ process: child }) => children.push(child));

const startedWith = (text) => children.filter((child) => child.spawnargs.join(" ").includes(text));
const hasEnded = (child) => child.exitCode !== null || child.signalCode !== null;
const setOutliveMinutes = (minutes) =>
  vscode.workspace.getConfiguration("acpHost.sessions").update("outliveWindowMinutes", minutes, true);
const chatTabs = () =>
  vscode.window.tabGroups.all
    .flatMap(({ tabs }) => tabs)
    .filter(({ input }) => input?.viewType?.endsWith("acpHost.chat"));

function isSdkLoaded() {
  const inspector = new Session();
  const urls = [];
  inspector.connect();
  inspector.on("Debugger.scriptParsed", ({ params }) => urls.push(params.url));
  inspector.post("Debugger.enable");
  inspector.disconnect();
  const ours = urls.filter((url) => /^file:.*acp-host\.acp-host.*\/dist\//.test(url));
  assert.notEqual(ours.length, 0);
  return ours.some((url) => readFileSync(new URL(url), "utf8").includes("$/cancel_request"));
}

async function until(condition) {
  const deadline = Date.now() + 60_000;
  while (!condition()) {
    assert.ok(Date.now() < deadline, `Timed out: ${condition}`);
    await delay(50);
  }
}

const tests = {
  async "activation loads no SDK and starts no process"() {
    await extension.activate();
    assert.equal(isSdkLoaded(), false);
    assert.deepEqual([...startedWith("acp-host watchdog"), ...startedWith("relay.cjs")], []);
  },

  async "every command in the manifest is registered"() {
    const registered = await vscode.commands.getCommands();
    const declared = extension.packageJSON.contributes.commands.map(({ command }) => command);
    assert.deepEqual(
      declared.filter((command) => !registered.includes(command)),
      [],
    );
  },

  async "Open Chat opens one tab and starts the reference agent on the editor's own Node"() {
    // Without a relay, the agent is a child of this process.
    await setOutliveMinutes(0);
    await vscode.commands.executeCommand("acpHost.openChat");
    await until(() => chatTabs().length > 0 && startedWith("acp-server.js").length > 0 && isSdkLoaded());
    await vscode.commands.executeCommand("acpHost.openChat");
    assert.equal(chatTabs().length, 1);
    assert.deepEqual(
      startedWith("acp-server.js").map((child) => child.spawnfile),
      [process.execPath],
    );
    assert.equal(startedWith("acp-host watchdog").length, 1);
  },

  async "Restart Agent ends the process and starts another"() {
    await vscode.commands.executeCommand("acpHost.restartAgent");
    await until(() => startedWith("acp-server.js").length === 2);
    assert.deepEqual(startedWith("acp-server.js").map(hasEnded), [true, false]);
  },

  async "by default a relay on the editor's own Node holds the agent, and another waits for the next"() {
    await setOutliveMinutes(undefined);
    await vscode.commands.executeCommand("acpHost.restartAgent");
    await until(() => startedWith("relay.cjs").length === 2);
    assert.deepEqual(startedWith("acp-server.js").map(hasEnded), [true, true]);
    assert.deepEqual(
      startedWith("relay.cjs").map((child) => [child.spawnfile, hasEnded(child)]),
      Array(2).fill([process.execPath, false]),
    );
  },
};

exports.run = async () => {
  for (const [name, test] of Object.entries(tests)) {
    await test().catch((error) => {
      throw new Error(`${name}: ${error.stack}`);
    });
    console.log(`passed: ${name}`);
  }
};
