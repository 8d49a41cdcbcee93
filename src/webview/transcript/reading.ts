import { effect, type ReadonlySignal } from "@preact/signals";
import { send } from "../store.ts";
import { heldRows } from "./selection.ts";

/** Tells the host while the person has scrolled away, or has the selection or the focus in a row. Nothing folds then. */
export function reportReading(following: ReadonlySignal<boolean>): () => void {
  return effect(() => send({ type: "reading", reading: heldRows.value.length > 0 || !following.value }));
}
