import type { AvailableCommand, SessionConfigOption, SessionModeState } from "@agentclientprotocol/sdk/unstable";
import type { Choice, Controls, Mode, Option } from "./agent.ts";
import { invalidParams } from "./errors.ts";

/** What the person has chosen, by option id. */
export type Choices = Record<string, string | boolean>;

/** Clients that know config options ignore `modes`, so the mode is also an option, under this id. */
export const MODE = "mode";

const SWITCH: Choice[] = [
  { id: "true", name: "On" },
  { id: "false", name: "Off" },
];

const label = ({ name, description }: Choice) => ({ name, ...(description && { description }) });

const allows = (option: Option, value: unknown): boolean =>
  option.type === "toggle" ? typeof value === "boolean" : option.choices.some(({ id }) => id === value);

/** A provider's declarations, checked once, and what follows from them for a session's choices. */
export class SessionControls {
  readonly commands: AvailableCommand[];
  readonly #modes: readonly Mode[];
  readonly #options: Option[];

  constructor({ modes = [], options = [], commands = [] }: Controls = {}) {
    this.#modes = modes;
    this.#options = [...options];
    if (modes[0]) {
      const mode = { id: MODE, name: "Mode", category: "mode", choices: modes, default: modes[0].id };
      this.#options.unshift({ type: "select", ...mode });
    }
    for (const option of this.#options) {
      if (this.#option(option.id) !== option) throw new Error(`Two options have the id "${option.id}".`);
      if (!allows(option, option.default)) throw new Error(`The default of "${option.id}" is not one of its values.`);
    }
    this.commands = commands.map(({ name, description, hint }) => ({
      name,
      description,
      ...(hint && { input: { hint } }),
    }));
  }

  /** A value for each option. A stored choice that is no longer offered gives way to the default. */
  resolve(choices: Choices): Choices {
    return Object.fromEntries(
      this.#options.map((option) => {
        const chosen = choices[option.id];
        return [option.id, chosen !== undefined && allows(option, chosen) ? chosen : option.default];
      }),
    );
  }

  mode(choices: Choices): Mode | undefined {
    return this.#modes.find(({ id }) => id === choices[MODE]) ?? this.#modes[0];
  }

  /** Returns the value to record, or throws what is wrong with it. */
  validate(id: string, sent: string | boolean): string | boolean {
    const option = this.#option(id);
    if (!option) throw invalidParams(`This agent has no option "${id}".`);
    const value = option.type === "toggle" && (sent === "true" || sent === "false") ? sent === "true" : sent;
    if (allows(option, value)) return value;
    const values = (option.type === "toggle" ? SWITCH : option.choices).map((choice) => choice.id);
    throw invalidParams(`${JSON.stringify(sent)} is not a value of "${id}". Use one of: ${values.join(", ")}.`);
  }

  /** A client that has not advertised toggles gets each as a select of On and Off. */
  configOptions(choices: Choices, toggles: boolean): SessionConfigOption[] {
    const values = this.resolve(choices);
    return this.#options.map((option) => {
      const about = { id: option.id, ...label(option), ...(option.category && { category: option.category }) };
      const value = values[option.id];
      if (toggles && typeof value === "boolean") return { ...about, type: "boolean", currentValue: value };
      const offered = option.type === "toggle" ? SWITCH : option.choices;
      const options = offered.map((choice) => ({ value: choice.id, ...label(choice) }));
      return { ...about, type: "select", currentValue: String(value), options };
    });
  }

  /** The part of an answer to `new`, `load`, `resume` and `fork`. */
  describe(choices: Choices, toggles: boolean): { modes?: SessionModeState; configOptions?: SessionConfigOption[] } {
    const current = this.mode(choices);
    const availableModes = this.#modes.map((mode) => ({ id: mode.id, ...label(mode) }));
    return {
      ...(current && { modes: { currentModeId: current.id, availableModes } }),
      ...(this.#options.length > 0 && { configOptions: this.configOptions(choices, toggles) }),
    };
  }

  #option(id: string): Option | undefined {
    return this.#options.find((option) => option.id === id);
  }
}
