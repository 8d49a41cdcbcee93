import { textOf } from "../content.ts";
import { diffTexts, previewText } from "../edits/reported.ts";
import type { Entry } from "../thread/entries.ts";
import { attachmentText } from "./excerpts.ts";
import { holdsDocument } from "./shape.ts";
import { inputText, resultBlocks, resultText } from "./tool-row.ts";

/** The words that an entry's own row shows once it is open, without those that the chat adds, such as a status. */
export function shownText(entry: Entry): string {
  switch (entry.type) {
    case "message":
      return lines(entry.role === "user" && textOf(entry.content), ...entry.content.map(attachmentText));
    case "tool":
      if (holdsDocument(entry)) return "";
      return lines(
        entry.title,
        entry.command,
        inputText(entry),
        ...entry.locations.map(({ path }) => path.split(/[/\\]/).at(-1)),
        previewText(entry),
        ...diffTexts(entry),
        ...resultBlocks(entry, true).map(resultText),
      );
    case "plan":
      return entry.removed ? "" : lines(...(entry.items ?? []).map(({ text }) => text));
    case "notice":
      return lines(entry.title, entry.detail);
    case "subagent":
      return entry.title;
    case "compaction":
    case "turnEnd":
      return entry.error ?? "";
  }
}

/** False inside a link's address and a code block's language. */
export function isShownInMarkdown(markdown: string, offset: number): boolean {
  return !/\]\([^\s)]*$|(?:^|\n) *```[\w+#-]*$/.test(markdown.slice(Math.max(0, offset - 500), offset));
}

function lines(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join("\n");
}
