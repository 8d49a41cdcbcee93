import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { parseLink, resourceName } from "../../core/transcript/links.ts";
import type { Attachment } from "../../core/transcript/rows.ts";
import { send } from "../store.ts";
import { Icon } from "../ui/Icon.tsx";
import { Link } from "../ui/Link.tsx";
import { Scrollable } from "../ui/Scrollable.tsx";

interface Props {
  entry: number;
  block: number;
  content: Attachment;
}

export function AttachmentView({ entry, block, content }: Props): VNode {
  const [broken, setBroken] = useState(false);
  const open = (): void => send({ type: "openEntry", entry, block });
  const chip = (icon: string, name: string, title?: string): VNode => (
    <button type="button" class="attachment" title={title} onClick={open}>
      <Icon name={icon} />
      <span class="ellipsis">{name}</span>
    </button>
  );
  switch (content.type) {
    case "image":
    case "audio": {
      if (broken) return chip("file-media", `The ${content.type} cannot be shown here (${content.mimeType})`);
      const media = { src: `data:${content.mimeType};base64,${content.data}`, onError: () => setBroken(true) };
      if (content.type === "audio") return <audio controls aria-label="Audio" {...media} />;
      return (
        <button type="button" class="picture" title="Open in editor" onClick={open}>
          <img alt="Attachment" {...media} />
        </button>
      );
    }
    case "resource":
      return (
        <>
          {chip(content.text === undefined ? "file-binary" : "file", resourceName(content.uri), content.text)}
          {content.match && <Scrollable>{content.match}</Scrollable>}
        </>
      );
    case "link": {
      const link = parseLink(content.uri);
      const name = content.name || content.uri;
      return (
        <span class="attachment" title={content.description}>
          <Icon name={link?.kind === "file" ? "file" : "link"} />
          <span class="ellipsis">{link ? <Link to={link}>{name}</Link> : `${name} (${content.uri})`}</span>
        </span>
      );
    }
    case "unknown":
      return <span class="muted">The agent sent content of a type that cannot be shown: {content.name}</span>;
  }
}
