export { installAgents as setup } from "../../../scripts/agents.mjs";
