import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { summarizeUsage } from "../../core/composer/usage.ts";
import { slice } from "../store.ts";
import { announce } from "../ui/Announcer.tsx";

const WARNING = "The context is nearly full. The agent may soon summarize or forget earlier turns.";

/** How full the context is. Pointing at it or focusing it shows the counts, the cost and the plan's limits. */
export function Meter(): ComponentChildren {
  const summary = summarizeUsage(slice("usage").value ?? {});
  const [open, setOpen] = useState(false);
  useEffect(() => {
    if (summary?.nearlyFull) announce(WARNING);
  }, [summary?.nearlyFull]);
  if (!summary) return null;

  const { fullness, nearlyFull, short, details } = summary;
  const shown = nearlyFull ? `${short} full` : short;
  return (
    <span class={nearlyFull ? "meter nearly-full" : "meter"}>
      <button
        type="button"
        class="control"
        aria-label={`Usage: ${shown}`}
        aria-describedby="usage-details"
        onFocus={() => setOpen(true)}
        onBlur={() => setOpen(false)}
        onClick={() => setOpen(true)}
        onKeyDown={({ key }) => key === "Escape" && setOpen(false)}
      >
        {fullness !== undefined && (
          <svg viewBox="0 0 16 16" aria-hidden="true">
            <circle cx="8" cy="8" r="6" />
            <circle cx="8" cy="8" r="6" pathLength="1" stroke-dasharray={`${fullness} 1`} />
          </svg>
        )}
        <span class={fullness === undefined ? "" : "spare"}>{shown}</span>
      </button>
      <div id="usage-details" role="tooltip" class={open ? "open" : ""}>
        <dl>
          {details.map(({ name, value }) => (
            <div key={name}>
              <dt class="muted">{name}</dt>
              <dd>{value}</dd>
            </div>
          ))}
        </dl>
        {nearlyFull && <p>{WARNING}</p>}
      </div>
    </span>
  );
}
