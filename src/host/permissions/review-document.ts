import { fileLine, visible } from "../../core/permissions/details.ts";
import { diffsOf } from "../../core/thread/tools.ts";
import type { Question } from "./requests.ts";

/** What Review opens: all that the agent sent, or a plan as a document. Undefined where the diff says it better. */
export function reviewDocument({ tool, details }: Question): { name: string; text: string } | undefined {
  const { heading, title, reason, command, folder, files } = details;
  if (diffsOf(tool.content).length > 0 && folder === undefined) return undefined;
  const said = tool.content.flatMap((block) => (block.type === "text" ? [visible(block.text)] : [])).join("\n\n");
  if (tool.kind === "switch_mode" && said && folder === undefined)
    return { name: "Plan.md", text: withoutEmbeds(said) };

  const sections = {
    Command: command ?? (folder && "The agent did not say which command it will run."),
    Folder: folder,
    Files: files.map(fileLine).join("\n"),
    "The agent's title": title,
    "The agent's reason": reason,
    "The agent's description": said,
    Input: tool.input !== undefined && visible(JSON.stringify(tool.input, null, 2)),
  };
  const body = Object.entries(sections).flatMap(([name, text]) => (text ? [`${name}:\n${text}`] : []));
  return { name: "Permission Request.txt", text: `${[heading, ...body].join("\n\n")}\n` };
}

/** The editor's preview would fetch images and render HTML. A zero-width space leaves both as text. */
function withoutEmbeds(markdown: string): string {
  return markdown.replace(/!(?=\[)|<(?=[a-z!/?])/gi, "$&\u200b");
}
