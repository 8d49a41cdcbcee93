import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Intent } from "../../core/messages.ts";
import { send } from "../store.ts";
import { announce } from "./Announcer.tsx";
import { IconButton } from "./Button.tsx";

/** The host does the copying, as only it has the whole text. */
export function CopyButton({ label, intent }: { label: string; intent: Intent }): VNode {
  const [copied, setCopied] = useState(false);
  useEffect(() => {
    const timer = copied ? setTimeout(() => setCopied(false), 1500) : undefined;
    return () => clearTimeout(timer);
  }, [copied]);
  const copy = (): void => {
    send(intent);
    setCopied(true);
    announce("Copied");
  };
  return <IconButton class="copy" icon={copied ? "check" : "copy"} label={label} onClick={copy} />;
}
