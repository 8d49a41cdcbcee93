import { fakeAgent } from "../support/fake-agent.ts";

/**
 * Refuses `at` until it is signed in: by `authenticate`, by having the key "sk-right-key" when it starts, or by having
 * been run with `--login` before. That asks for a word, and accepts "open". A `.hang` file stalls its start.
 */
export function lockedAgent(at = "session/new") {
  return fakeAgent(
    async (agent, { at }) => {
      const [, script] = process.argv;
      const credentials = `${script}.credentials`;
      if (process.argv.includes("--login")) {
        process.stdout.write("Word: ");
        const word = await new Promise((resolve) => process.stdin.once("data", resolve));
        if (String(word).trim() !== "open") process.exit(3);
        agent.fs.writeFileSync(credentials, "");
        process.exit(0);
      }

      if (agent.fs.existsSync(`${script}.hang`)) agent.on("initialize", () => new Promise(() => {}));

      const key = process.env.LOCKED_API_KEY;
      let signedIn = key === "sk-right-key" || agent.fs.existsSync(credentials);
      agent.capabilities = { auth: { logout: {} }, sessionCapabilities: { resume: {} } };
      agent.authMethods = [
        { id: "account", name: "Use an account", description: "Your subscription" },
        { id: "browser", name: "Use a browser" },
        { id: "key", name: "Use a key", type: "env_var", vars: [{ name: "LOCKED_API_KEY" }] },
        { id: "terminal", name: "Use a terminal", type: "terminal", args: ["--login"], env: { STEP: "login" } },
        { id: "meta", name: "Older terminal", _meta: { type: "terminal", args: ["--login"] } },
        {
          id: "command",
          name: "Oldest terminal",
          _meta: { "terminal-auth": { command: process.execPath, args: [script, "--login"] } },
        },
      ];
      agent.on("authenticate", async ({ methodId }) => {
        if (methodId === "key" && !signedIn) throw { message: `${key} is not a valid key` };
        if (methodId === "browser") {
          process.stderr.write("Enter the code WXYZ at \u001b[4mhttps://sign-in.invalid/device?a=1&b=2\u001b[0m.\n");
          await new Promise(() => {});
        }
        signedIn = true;
      });
      agent.on("logout", () => agent.fs.rmSync(credentials, { force: true }));
      const refuse = (method) => {
        if (method === at && !signedIn) throw { code: -32000, message: "Authentication required" };
      };
      agent.on("session/new", () => refuse("session/new") ?? { sessionId: agent.sessionId });
      agent.on("session/resume", () => refuse("session/new"));
      agent.onPrompt((text) => refuse("session/prompt") ?? agent.say(`You said: ${text}`));
    },
    { at },
  );
}
