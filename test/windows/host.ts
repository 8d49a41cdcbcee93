// A host that starts one agent, prints its pid, and waits to be killed.
import { ownNode, startProcess } from "../../src/platform/process.ts";

const agent = await startProcess({ ...ownNode, args: ["-e", "setTimeout(() => {}, 60_000)"] });
console.log(String(agent.pid));
