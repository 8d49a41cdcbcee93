export type * from "./agent.ts";
export { type ServeOptions, type Server, serve } from "./serve.ts";
export { fileStore } from "./stores/file.ts";
export { memoryStore } from "./stores/memory.ts";
export type * from "./stores/store.ts";
export { workspaceTools } from "./tools/index.ts";
