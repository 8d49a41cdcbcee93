import type { RefObject, VNode } from "preact";
import { useRef } from "preact/hooks";
import { send, slice } from "../store.ts";
import { Button, IconButton } from "../ui/Button.tsx";
import { Icon } from "../ui/Icon.tsx";
import { attachFiles } from "./attach-files.ts";
import { ControlButton, GrantsButton, useModeAnnouncements } from "./Controls.tsx";
import { isCorrecting, isEmpty, refocus, submit } from "./draft.ts";
import { KEYS } from "./keys.ts";
import { Meter } from "./Meter.tsx";
import { MoreMenu } from "./MoreMenu.tsx";
import { typeInto } from "./PromptInput.tsx";
import { canStop, isBusy, sendNowLabel } from "./Queue.tsx";
import { useFit } from "./use-fit.ts";

interface Tool {
  icon: string;
  label: string;
  hint?: string;
  pressed?: boolean;
  run(): void;
}

/** One row at any width. The mode and the model stay in it, and what else does not fit goes into a menu, the last first. */
export function Toolbar({ input }: { input: RefObject<HTMLTextAreaElement | null> }): VNode {
  const row = useRef<HTMLDivElement>(null);
  const picker = useRef<HTMLInputElement>(null);
  const following = slice("following").value ?? false;
  const mention = (): void => {
    const box = input.current;
    if (box) typeInto(box, /\S/.test(box.value[box.selectionStart - 1] ?? "") ? " @" : "@");
  };
  const follow = (): void => send({ type: "follow", on: !following });
  const offerUntil = (): void => {
    send({ type: "offerUntil" });
    refocus();
  };
  const tools: Tool[] = [
    { icon: "mention", label: "Add context", run: mention },
    {
      icon: "attach",
      label: "Attach files",
      hint: " (or hold Shift and drop them here)",
      run: () => picker.current?.click(),
    },
    { icon: "target", label: "Follow the agent in the editor", pressed: following, run: follow },
    { icon: "sync", label: "Go on until a check passes", run: offerUntil },
  ];
  const controls = slice("controls").value ?? [];
  useModeAnnouncements(controls);
  const main = ["mode", "model"].flatMap((wanted) => controls.find(({ category }) => category === wanted) ?? []);
  const others = controls.filter((control) => !main.includes(control));

  const movable = tools.length + others.length;
  const ending = [
    canStop(),
    isBusy(),
    isBusy() && isEmpty(),
    !slice("permissions").value?.length,
    !slice("usage").value?.used,
  ];
  const contents = [controls.map(({ value }) => value), slice("grants").value?.length, ending];
  const steps = useFit(row, movable + 1, contents.join());
  const inRow = Math.max(0, movable - steps);
  const othersInRow = Math.max(0, inRow - tools.length);
  const tight = steps > movable;
  return (
    <div ref={row} class={tight ? "composer-toolbar tight" : "composer-toolbar"}>
      {tools.slice(0, inRow).map(({ icon, label, hint = "", pressed, run }) => (
        <IconButton key={icon} icon={icon} label={label + hint} aria-pressed={pressed} onClick={run} />
      ))}
      {[...main, ...others.slice(0, othersInRow)].map((control) => (
        <ControlButton key={control.id} control={control} />
      ))}
      <GrantsButton />
      {inRow < movable && (
        <MoreMenu>
          {tools.slice(inRow).map(({ icon, label, pressed, run }) => (
            <button key={icon} type="button" class="control" aria-pressed={pressed} onClick={run}>
              <Icon name={pressed ? "check" : icon} />
              <span class="ellipsis">{label}</span>
            </button>
          ))}
          {others.slice(othersInRow).map((control) => (
            <ControlButton key={control.id} control={control} />
          ))}
        </MoreMenu>
      )}
      <input
        ref={picker}
        type="file"
        multiple
        hidden
        onChange={({ currentTarget }) => {
          void attachFiles([...(currentTarget.files ?? [])]);
          currentTarget.value = "";
          refocus();
        }}
      />
      <span key="end" class="composer-end">
        <Meter />
        <SendButtons tight={tight} />
      </span>
    </div>
  );
}

function SendButtons({ tight }: { tight: boolean }): VNode {
  const busy = isBusy();
  const empty = isEmpty();
  const blocked = empty || slice("chips").value?.some((chip) => chip.refusal) === true;
  const label = slice("draft").value?.editing === "queued" ? "Save" : busy && !isCorrecting() ? "Queue" : "Send";
  const run = (action: () => void) => (): void => {
    action();
    refocus();
  };
  const nowLabel = slice("permissions").value?.length ? "Reject and send" : sendNowLabel();
  const now = { title: `${nowLabel} (${KEYS.sendNow})`, onClick: run(() => submit(true)) };
  return (
    <>
      {busy && !blocked && tight && <IconButton icon="zap" label={nowLabel} {...now} />}
      {busy && !blocked && !tight && (
        <Button variant="link" {...now}>
          {nowLabel}
        </Button>
      )}
      {canStop() && (
        <IconButton icon="stop-circle" label="Stop" title="Stop (Escape)" onClick={run(() => send({ type: "stop" }))} />
      )}
      {!(busy && empty) && (
        <IconButton
          class="send"
          icon={label === "Save" ? "check" : "arrow-up"}
          label={label}
          disabled={blocked}
          onClick={run(() => submit(false))}
        />
      )}
    </>
  );
}
