import type { ComponentChildren, VNode } from "preact";
import { isLocalAddress } from "../../core/running/local-address.ts";
import type { Link as Target } from "../../core/transcript/links.ts";
import { send, slice } from "../store.ts";

/** A link that the host opens. Its tooltip shows where it really leads. */
export function Link({ to, children }: { to: Target; children: ComponentChildren }): VNode {
  // The same address outside may be the person's own server, which would pass for the agent's.
  if (to.kind === "web" && isLocalAddress(to.url) && slice("sandbox").value?.hasOwnLoopback)
    return <span title="This address is inside the sandbox, where no browser reaches it.">{children}</span>;
  const open = (event: MouseEvent): void => {
    // The editor has its own listener for links, which would open it a second time.
    event.stopPropagation();
    event.preventDefault();
    send(to.kind === "web" ? { type: "openUrl", url: to.url } : { type: "openFile", path: to.path, line: to.line });
  };
  const title = to.kind === "web" ? to.url : `${to.path}${to.line ? `:${to.line}` : ""}`;
  return (
    <a href={to.kind === "web" ? to.url : "#file"} title={title} onClick={open}>
      {children}
    </a>
  );
}
