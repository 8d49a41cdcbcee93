import { outline } from "../support/sessions.ts";
import { midTurn, reviewed } from "./support.ts";
import { git, writeFiles } from "./workspace.ts";

export const indexOf = (cwd) => git(cwd, "ls-files", "--stage", "-v");

/** A session in a repository. Its `turn` writes files, and then runs git commands or functions. */
export function staging(cwd, options = {}) {
  const made = reviewed({}, { cwd, ...options });
  async function turn(files, ...steps) {
    const { gate, reached, open } = midTurn();
    const running = made.run((agent, gate) => agent.pause(gate), gate);
    await reached();
    writeFiles(cwd, files);
    for (const step of steps)
      if (typeof step === "function") await step();
      else git(cwd, ...(Array.isArray(step) ? step : step.split(" ")));
    open();
    return running;
  }
  const notices = () => outline(made.session).filter((line) => line.startsWith("notice"));
  return { ...made, turn, notices };
}
