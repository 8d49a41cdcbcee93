import type { Tool } from "../agent.ts";
import { listTool, readTool } from "./browse.ts";
import { editTool } from "./edit.ts";
import { runTool } from "./run.ts";
import { searchTool } from "./search.ts";

/** `list`, `read`, `search` and `edit`, bound to the session's folders, and `run`. The last two need approval. */
export const workspaceTools = (): Tool[] => [listTool(), readTool(), searchTool(), editTool(), runTool()];
