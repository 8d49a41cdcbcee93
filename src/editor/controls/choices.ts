import type * as vscode from "vscode";
import type { ControlValue } from "../../core/thread/controls.ts";
import type { Choices } from "../../host/sessions/services.ts";

const keyOf = (agentId: string): string => `choices.v1.${agentId}`;

export function storedChoices(state: vscode.Memento): Choices {
  const get = (agentId: string): Record<string, ControlValue> => state.get(keyOf(agentId), {});
  return {
    get,
    set: (agentId, controlId, value) => void state.update(keyOf(agentId), { ...get(agentId), [controlId]: value }),
  };
}
