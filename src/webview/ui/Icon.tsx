import type { VNode } from "preact";

/** A codicon, by name. Screen readers skip it unless it has a label. */
export function Icon({ name, label, spin }: { name: string; label?: string | undefined; spin?: boolean }): VNode {
  const classes = `codicon codicon-${name}${spin ? " spin" : ""}`;
  if (label) return <span class={classes} role="img" aria-label={label} title={label} />;
  return <span class={classes} aria-hidden="true" />;
}

export function Spinner({ label }: { label?: string | undefined }): VNode {
  return <Icon name="loading" label={label} spin />;
}
