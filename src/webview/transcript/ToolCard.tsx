import type { VNode } from "preact";
import type { ToolKind } from "../../core/thread/entries.ts";
import type { RowPlace, ToolResult, ToolRow } from "../../core/transcript/rows.ts";
import { describeExit, describePermission } from "../../core/transcript/wording.ts";
import { EditPreview } from "../edits/EditPreview.tsx";
import { send } from "../store.ts";
import { Button } from "../ui/Button.tsx";
import { Link } from "../ui/Link.tsx";
import { Scrollable } from "../ui/Scrollable.tsx";
import { Ansi } from "./Ansi.tsx";
import { AttachmentView } from "./AttachmentView.tsx";
import { FoldButton } from "./Fold.tsx";
import { Highlighted } from "./markdown/Highlighted.tsx";
import { Markdown } from "./markdown/Markdown.tsx";
import { relativeToSession } from "./paths.ts";

const kinds: Record<ToolKind, { icon: string; name: string }> = {
  read: { icon: "eye", name: "Read" },
  edit: { icon: "edit", name: "Edit" },
  delete: { icon: "trash", name: "Delete" },
  move: { icon: "arrow-right", name: "Move" },
  search: { icon: "search", name: "Search" },
  execute: { icon: "terminal", name: "Command" },
  think: { icon: "lightbulb", name: "Think" },
  fetch: { icon: "globe", name: "Fetch" },
  switch_mode: { icon: "arrow-swap", name: "Switch mode" },
  other: { icon: "tools", name: "Tool" },
};

export function ToolCard({ row }: { row: RowPlace & ToolRow }): VNode {
  const { entry, open, command, input, results, edits = [], permission, locations } = row;
  const kind = kinds[row.kind];
  const title = relativeToSession(row.title) || kind.name;
  const titleSaysCommand = command?.text === row.title && !open && !command.text.includes("\n") && title.length < 30;
  const cut = row.cut || [command, input, ...results].some((part) => part && "cut" in part && part.cut);
  const notes = [
    permission && describePermission(permission),
    ...results.map((result) => result.type === "terminal" && result.exit && describeExit(result.exit)),
  ].filter(Boolean);
  return (
    <div class={`tool tool-${row.status}`} data-kind={row.kind}>
      <FoldButton row={row} icon={kind.icon} kind={kind.name} detail={row.steps}>
        {title}
      </FoldButton>
      <div class="tool-body">
        {open && locations.length > 0 && (
          <div class="tool-locations">
            {locations.map(({ path, line }) => (
              <Link to={line ? { kind: "file", path, line } : { kind: "file", path }}>
                {relativeToSession(path)}
                {line ? `:${line}` : ""}
              </Link>
            ))}
          </div>
        )}
        {command && !titleSaysCommand && (open || row.kind === "execute") && (
          <Scrollable>
            <span class="command">{command.text}</span>
          </Scrollable>
        )}
        {input && (
          <Scrollable>
            <Highlighted code={input.text} language="json" />
          </Scrollable>
        )}
        {edits.length > 0 && <EditPreview entry={entry} edits={edits} />}
        {results.map((result) => resultView(result, entry))}
        {(notes.length > 0 || cut) && (
          <div class="tool-notes">
            {notes.length > 0 && <span>{notes.join(" · ")}</span>}
            {cut && (
              <Button variant="link" onClick={() => send({ type: "openEntry", entry })}>
                Open all in editor
              </Button>
            )}
          </div>
        )}
      </div>
    </div>
  );
}

function resultView(result: ToolResult, entry: number): VNode | null {
  if (result.type === "attachment") {
    return <AttachmentView entry={entry} block={result.block} content={result.content} />;
  }
  if (result.type === "markdown") return <Markdown text={result.text} />;
  if (result.text === "") return null;
  return (
    <Scrollable>
      <Ansi text={result.text} />
    </Scrollable>
  );
}
