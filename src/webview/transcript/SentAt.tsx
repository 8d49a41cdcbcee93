import type { VNode } from "preact";

const time = { hour: "numeric", minute: "2-digit" } as const;
const formats = {
  today: new Intl.DateTimeFormat(undefined, time),
  thisYear: new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", ...time }),
  earlier: new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" }),
};

export function SentAt({ at }: { at: number }): VNode | null {
  const [then, now] = [new Date(at), new Date()];
  if (Number.isNaN(then.getTime())) return null;
  const thisYear = then.getFullYear() === now.getFullYear() ? formats.thisYear : formats.earlier;
  return (
    <time class="sent-at" dateTime={then.toISOString()} title={`Sent ${formats.earlier.format(then)}`}>
      {(then.toDateString() === now.toDateString() ? formats.today : thisYear).format(then)}
    </time>
  );
}
