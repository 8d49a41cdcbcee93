import { signal } from "@preact/signals";
import { render, type VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { TrafficIntent, TrafficList, TrafficMessage, TrafficRow } from "../../core/traffic/messages.ts";
import { Button } from "../ui/Button.tsx";
import { Icon } from "../ui/Icon.tsx";

const host = acquireVsCodeApi();
const send = (intent: TrafficIntent): void => host.postMessage(intent);

const list = signal<TrafficList | undefined>(undefined);
/** The text of each row that has been opened. */
const texts = signal<Record<number, string>>({});
let filter = "";

const CHANNELS = {
  sent: { icon: "arrow-right", label: "To the agent" },
  received: { icon: "arrow-left", label: "From the agent" },
  stderr: { icon: "output", label: "stderr" },
  noise: { icon: "output", label: "stdout" },
};

function Traffic(): VNode {
  const { rows = [], kept = 0, dropped = 0 } = list.value ?? {};
  const scroller = useRef<HTMLElement>(null);
  const follows = useRef(true);
  useLayoutEffect(() => {
    if (follows.current) scroller.current?.scrollTo(0, scroller.current.scrollHeight);
  }, [list.value]);

  return (
    <main class="traffic">
      <h1 class="visually-hidden">Traffic</h1>
      <div class="buttons">
        <input
          class="input"
          type="search"
          aria-label="Filter"
          placeholder="Filter, such as: prompt, stderr, -update"
          onInput={({ currentTarget }) => {
            filter = currentTarget.value;
            send({ type: "list", filter });
          }}
        />
        <span class="muted">
          {rows.length} of {kept} lines{dropped > 0 && `, ${dropped} older dropped`}
        </span>
        <Button onClick={() => send({ type: "clear" })}>Clear</Button>
        <Button onClick={() => send({ type: "save" })}>Save…</Button>
      </div>
      <section
        class="traffic-rows"
        aria-label="Messages"
        ref={scroller}
        // A row that is being read stays where it is.
        onClickCapture={() => {
          follows.current = false;
        }}
        onScroll={({ currentTarget: box }) => {
          follows.current = box.scrollHeight - box.scrollTop - box.clientHeight < 8;
        }}
      >
        {rows.map((row) => (
          <Row key={row.id} {...row} text={texts.value[row.id]} />
        ))}
      </section>
    </main>
  );
}

function Row({ id, at, channel, kind, title, ms, text }: TrafficRow & { text: string | undefined }): VNode {
  const { icon, label } = CHANNELS[channel];
  return (
    <details class={kind} onToggle={() => text === undefined && send({ type: "open", id })}>
      <summary>
        <time class="muted">{`${new Date(at).toTimeString().slice(0, 8)}.${String(at % 1000).padStart(3, "0")}`}</time>
        <Icon name={icon} label={label} />
        <span class="traffic-kind muted">{kind === "text" ? label : kind}</span>
        <span class="traffic-title ellipsis">{title}</span>
        {ms !== undefined && <span class="muted">{ms} ms</span>}
      </summary>
      {text !== undefined && <pre class="scrollable">{text}</pre>}
    </details>
  );
}

addEventListener("message", ({ data }: MessageEvent<TrafficMessage>) => {
  if (data.type === "text") texts.value = { ...texts.value, [data.id]: data.text };
  else {
    list.value = data;
    send({ type: "list", filter, afterVersion: data.version });
  }
});
render(<Traffic />, document.body);
send({ type: "list", filter });
