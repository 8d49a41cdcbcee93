import { once } from "node:events";
import spawn from "cross-spawn";

/** Runs a command to its end and resolves to its stdout. A failure throws, with all that it printed. */
export async function run(command, args, options = {}) {
  const child = spawn(command, args, { stdio: ["ignore", "pipe", "pipe"], ...options });
  const printed = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name]?.setEncoding("utf8").on("data", (text) => {
      printed[name] += text;
    });
  }
  const [code, signal] = await once(child, "close");
  if (code === 0) return printed.stdout;
  throw new Error(`${[command, ...args].join(" ")} ended with ${signal ?? code}.\n${printed.stdout}${printed.stderr}`);
}
