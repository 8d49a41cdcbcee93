// A window that locks a journal, starts an agent, prints the agent's pid, and waits to be killed.
import { lockJournal } from "../../src/platform/journal-lock.ts";
import { ownNode, startProcess } from "../../src/platform/process.ts";

await lockJournal(process.argv[2], { waitMs: 0, onLost() {} });
const agent = await startProcess({ ...ownNode, args: ["-e", "setTimeout(() => {}, 60_000)"] });
console.log(String(agent.pid));
