import { homedir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("..", import.meta.url));
export const vsix = join(root, "acp-host.vsix");

/** Editors and agents are large, so all checkouts share one copy. */
export const cache = process.env.ACP_HOST_CACHE ?? join(homedir(), ".cache", "acp-host");
