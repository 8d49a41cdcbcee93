import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Field, FieldValue } from "../../core/elicitation/form.ts";
import { Button } from "../ui/Button.tsx";
import { Icon } from "../ui/Icon.tsx";

interface Props<Kind extends Field["type"] = Field["type"]> {
  id: string;
  field: Extract<Field, { type: Kind }>;
  value: FieldValue | undefined;
  problem: string | undefined;
  /** An empty string stands for no answer. */
  onChange(value: FieldValue): void;
}

const EXAMPLES = {
  email: "name@example.com",
  uri: "https://",
  date: "YYYY-MM-DD",
  "date-time": "YYYY-MM-DDThh:mm:ssZ",
};

export function FormField(props: Props): VNode {
  const { id, field, value, problem, onChange } = props;
  const classes = `elicitation-field${problem ? " invalid" : ""}`;
  const name = (
    <>
      {field.label}
      {field.required && field.type !== "toggle" && <span class="muted"> (required)</span>}
    </>
  );
  const description = field.description && (
    <p id={`${id}-description`} class="muted">
      {field.description}
    </p>
  );
  const complaint = problem && (
    <p id={`${id}-problem`} class="elicitation-problem" role="alert">
      <Icon name="error" />
      {problem}
    </p>
  );

  switch (field.type) {
    case "one":
    case "many":
      return (
        <fieldset class={classes} aria-describedby={describedBy(props)}>
          <legend>{name}</legend>
          {description}
          <Choices {...props} field={field} />
          {complaint}
        </fieldset>
      );
    case "toggle":
      return (
        <div class={classes}>
          <label class="elicitation-choice">
            <input
              type="checkbox"
              checked={value === true}
              aria-describedby={describedBy(props)}
              onChange={(event) => onChange(event.currentTarget.checked)}
            />
            {name}
          </label>
          {description}
        </div>
      );
    case "unsupported":
      return (
        <div class={classes}>
          <span>{name}</span>
          {complaint || <p class="muted">This kind of field cannot be filled in here.</p>}
        </div>
      );
    default:
      return (
        <div class={classes}>
          <label for={id}>{name}</label>
          {description}
          <TextBox {...props} field={field} />
          {complaint}
        </div>
      );
  }
}

function describedBy({
  id,
  field,
  problem,
}: {
  id: string;
  field: Field;
  problem: string | undefined;
}): string | undefined {
  return [field.description && `${id}-description`, problem && `${id}-problem`].filter(Boolean).join(" ") || undefined;
}

function TextBox(props: Props<"text" | "number">): VNode {
  const { id, field, value, problem, onChange } = props;
  // Kept as typed, since "1." and "1" are the same number.
  const [typed, setTyped] = useState(String(value ?? ""));
  const type = (text: string): void => {
    setTyped(text);
    const isNumber = field.type === "number" && text.trim() !== "" && Number.isFinite(Number(text));
    onChange(isNumber ? Number(text) : text);
  };
  return (
    <input
      id={id}
      class="input"
      type="text"
      inputMode={field.type === "number" ? "decimal" : "text"}
      placeholder={field.type === "text" && field.format ? EXAMPLES[field.format] : undefined}
      value={typed}
      aria-required={field.required}
      aria-invalid={Boolean(problem)}
      aria-describedby={describedBy(props)}
      onInput={(event) => type(event.currentTarget.value)}
    />
  );
}

function Choices({ id, field, value, onChange }: Props<"one" | "many">): VNode {
  const chosen = new Set([value].flat());
  const choose = (choice: string, checked: boolean): void => {
    const offered = field.choices.map((other) => other.value);
    onChange(
      field.type === "one" ? choice : offered.filter((other) => (other === choice ? checked : chosen.has(other))),
    );
  };
  return (
    <>
      {field.choices.map((choice) => (
        <label key={choice.value} class="elicitation-choice">
          <input
            type={field.type === "one" ? "radio" : "checkbox"}
            name={id}
            checked={chosen.has(choice.value)}
            onChange={(event) => choose(choice.value, event.currentTarget.checked)}
          />
          <span>
            {choice.label}
            {choice.description && <span class="muted"> {choice.description}</span>}
          </span>
        </label>
      ))}
      {field.type === "one" && !field.required && value && (
        <Button variant="link" onClick={() => onChange("")}>
          Clear choice
        </Button>
      )}
    </>
  );
}
