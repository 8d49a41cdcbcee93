import type { VNode } from "preact";
import { type Control, selectedOption } from "../../core/thread/controls.ts";
import { send, slice } from "../store.ts";
import { Icon } from "../ui/Icon.tsx";

/** The agent's mode, model and other choices. A select opens the editor's picker, which has room for descriptions. */
export function Controls(): VNode {
  return (
    <>
      {slice("controls").value?.map((control) => (
        <ControlButton key={control.id} control={control} />
      ))}
    </>
  );
}

function ControlButton({ control }: { control: Control }): VNode {
  const { id, name, description } = control;
  if (control.type === "toggle") {
    return (
      <button
        type="button"
        class="control"
        role="switch"
        aria-checked={control.value}
        title={description ?? name}
        onClick={() => send({ type: "setControl", id, value: !control.value })}
      >
        <Icon name={control.value ? "pass-filled" : "circle-large-outline"} />
        <span class="ellipsis">{name}</span>
      </button>
    );
  }
  const option = selectedOption(control);
  const label = `${name}: ${option.name}${option.asks === false ? " (edits without asking)" : ""}`;
  // "High", "Off" or "Default" would not say what it is the value of.
  const speaksForItself = control.category === "mode" || control.category === "model";
  return (
    <button
      type="button"
      class="control"
      aria-label={label}
      title={label}
      onClick={() => send({ type: "pickControl", id })}
    >
      {option.asks === false && <Icon name="warning" />}
      <span class="ellipsis">{speaksForItself ? option.name : `${name}: ${option.name}`}</span>
      <Icon name="chevron-down" />
    </button>
  );
}
