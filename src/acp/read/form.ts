import type { Field, FieldChoice, FieldInput } from "../../core/elicitation/form.ts";
import { count, type Fields, fields, list, number, oneOf, present, text, texts } from "../json.ts";

/** Reads the flat JSON schema of an elicitation. */
export function readFields(schema: Fields): Field[] {
  const required = new Set(texts(schema.required));
  return Object.entries(fields(schema.properties)).map(([key, value]) => {
    const property = fields(value);
    return {
      ...present({ key, label: text(property.title) || key, description: text(property.description) }),
      ...readInput(property),
      required: required.has(key),
    };
  });
}

function readInput(property: Fields): FieldInput {
  const initial = property.default;
  switch (property.type) {
    case "string": {
      const choices = readChoices(property);
      if (choices.length > 0) return present({ type: "one", initial: text(initial), choices });
      return present({
        type: "text",
        initial: text(initial),
        min: count(property.minLength),
        max: count(property.maxLength),
        pattern: text(property.pattern),
        format: oneOf(["email", "uri", "date", "date-time"], property.format),
      });
    }
    case "number":
    case "integer":
      return present({
        type: "number",
        initial: number(initial),
        min: number(property.minimum),
        max: number(property.maximum),
        whole: property.type === "integer",
      });
    case "boolean":
      return { type: "toggle", initial: initial === true };
    case "array": {
      const choices = readChoices(fields(property.items));
      if (choices.length === 0) return { type: "unsupported" };
      const limits = { min: count(property.minItems), max: count(property.maxItems) };
      const offered = new Set(choices.map(({ value }) => value));
      return present({ type: "many", initial: texts(initial).filter((item) => offered.has(item)), choices, ...limits });
    }
    default:
      return { type: "unsupported" };
  }
}

function readChoices(schema: Fields): FieldChoice[] {
  const titled = list(schema.oneOf ?? schema.anyOf, (option) => {
    const value = text(option.const);
    if (value === undefined) return undefined;
    return present({ value, label: text(option.title) || value, description: text(option.description) });
  });
  // `enumNames` is how older MCP servers give titles.
  const names = texts(schema.enumNames);
  return titled.length > 0 ? titled : texts(schema.enum).map((value, at) => ({ value, label: names[at] ?? value }));
}
