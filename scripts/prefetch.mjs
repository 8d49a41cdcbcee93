// Installs the editor and the real agents ahead of the tests, which would otherwise do it on first use.
import { installAgents } from "./agents.mjs";
import { findEditor } from "./editor/find.mjs";

await findEditor();
await installAgents();
