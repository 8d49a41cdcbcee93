/** What a tool call did to one real file. */
export interface FileEdit {
  path: string;
  added: number;
  removed: number;
}
