import type { VNode } from "preact";
import type { Intent } from "../../../core/messages.ts";
import { CopyButton } from "../../ui/CopyButton.tsx";
import { Scrollable } from "../../ui/Scrollable.tsx";
import { Highlighted } from "./Highlighted.tsx";

interface Props {
  code: string;
  language: string;
  /** For a block of which `code` is only a part. */
  copy?: Intent | undefined;
}

export function CodeBlock({ code, language, copy = { type: "copyText", text: code } }: Props): VNode {
  return (
    <div class="code-block">
      <Scrollable>
        <Highlighted code={code} language={/^[\w+#-]*/.exec(language)?.[0] ?? ""} />
      </Scrollable>
      <CopyButton label="Copy code" intent={copy} />
    </div>
  );
}
