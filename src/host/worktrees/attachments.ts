import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import type { Attachment } from "../../core/composer/attachment.ts";
import { isInside } from "../../platform/real-path.ts";
import { projectOf } from "./record.ts";

/** For a session in a worktree, a file of the person's project stands for its copy there, or the agent would edit the original. */
export function inFolderOf(cwd: string, attachment: Attachment): Attachment {
  const { source } = attachment;
  const project = projectOf(cwd);
  if (project === cwd || !("path" in source) || !isInside(source.path, project)) return attachment;
  const path = join(cwd, relative(project, source.path));
  return existsSync(path) ? { ...attachment, source: { ...source, path } } : attachment;
}
