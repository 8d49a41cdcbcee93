import type { ComponentChildren, VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Elicitation } from "../../core/elicitation/elicitation.ts";
import { type FieldValue, valueOfField } from "../../core/elicitation/form.ts";
import type { OpenElicitation } from "../../core/elicitation/messages.ts";
import { send } from "../store.ts";
import { Button } from "../ui/Button.tsx";
import { FormField } from "./FormField.tsx";

interface Props {
  open: OpenElicitation;
  form: Extract<Elicitation, { mode: "form" }>;
  onSubmit(): void;
  /** Buttons to put after Submit. */
  children: ComponentChildren;
}

export function Form({ open, form, onSubmit, children }: Props): VNode {
  // The host's copy lags behind the keys, so it is read only when the form appears.
  const [values, setValues] = useState(open.values);
  const element = useRef<HTMLFormElement>(null);
  const refusalsAtStart = useRef(open.refusals);
  const problems = new Map(open.problems);

  useEffect(() => {
    if (open.refusals > refusalsAtStart.current) element.current?.querySelector<HTMLElement>(".invalid input")?.focus();
  }, [open.refusals]);

  const change = (key: string, value: FieldValue): void => {
    const changed = { ...values, [key]: value };
    setValues(changed);
    send({ type: "fillForm", id: open.id, values: changed });
  };
  const submit = (event: Event): void => {
    event.preventDefault();
    onSubmit();
  };

  // Submit is after the last field, so nobody gets to it without passing them all. Enter must not be a way round that.
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key !== "Enter" || event.isComposing || !(event.target instanceof HTMLInputElement)) return;
    const fields = [...(element.current?.querySelectorAll(".elicitation-field") ?? [])];
    const later = fields.slice(fields.findIndex((field) => field.contains(event.target as Node)) + 1);
    const unseen = later.find((field) => !isInView(field));
    if (!unseen) return;
    event.preventDefault();
    unseen.scrollIntoView({ block: "nearest" });
    (unseen.querySelector<HTMLElement>("input:checked") ?? unseen.querySelector<HTMLElement>("input"))?.focus();
  };

  return (
    <form ref={element} noValidate onSubmit={submit} onKeyDown={onKeyDown}>
      {form.title && <strong>{form.title}</strong>}
      {form.description && <p class="muted">{form.description}</p>}
      {form.fields.map((field, at) => (
        <FormField
          key={field.key}
          id={`elicitation-field-${at}`}
          field={field}
          value={valueOfField(values, field)}
          problem={problems.get(field.key)}
          onChange={(value) => change(field.key, value)}
        />
      ))}
      <div class="buttons">
        <Button variant="primary" type="submit">
          Submit
        </Button>
        {children}
      </div>
    </form>
  );
}

function isInView(field: Element): boolean {
  const { left, bottom } = field.getBoundingClientRect();
  return field.contains(document.elementFromPoint(left + 2, bottom - 2));
}
