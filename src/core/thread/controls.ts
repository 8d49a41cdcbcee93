/** Something the person can set for a session. Modes, models and config options all take this shape. */
export type Control = SelectControl | ToggleControl;

interface ControlBase {
  id: string;
  name: string;
  description?: string | undefined;
  /** `mode`, `model`, or whatever else the agent says. At most one control has `mode`. */
  category?: string | undefined;
}

export interface SelectControl extends ControlBase {
  type: "select";
  value: string;
  options: ControlOption[];
}

export interface ToggleControl extends ControlBase {
  type: "toggle";
  value: boolean;
}

export interface ControlOption {
  value: string;
  name: string;
  description?: string | undefined;
  group?: string | undefined;
  /** For the modes of agents that we know: whether the agent asks before it edits. */
  asks?: boolean | undefined;
}

export type ControlValue = Control["value"];

export function modeOf(controls: readonly Control[]): SelectControl | undefined {
  return controls.find((control): control is SelectControl => control.type === "select" && control.category === "mode");
}

export function modelOf(controls: readonly Control[]): SelectControl | undefined {
  return controls.find(
    (control): control is SelectControl => control.type === "select" && control.category === "model",
  );
}

/** A model's name for a small button. "Default (recommended)" or "5.5" would not say which model it is. */
export function modelName({ value, name, description = "" }: ControlOption): string {
  const [described = ""] = description.split(" · ");
  if (/^default\b/i.test(name) && /^.{1,24}$/.test(described)) return described;
  return /^\d/.test(name) ? value : name;
}

export function selectedOption(control: SelectControl): ControlOption {
  return control.options.find(({ value }) => value === control.value) ?? { value: control.value, name: control.value };
}

export function workerName(agentName: string, controls: readonly Control[]): string {
  const model = modelOf(controls);
  return model ? `${agentName} · ${modelName(selectedOption(model))}` : agentName;
}
