export type FieldValue = string | number | boolean | string[];
export type FormValues = Record<string, FieldValue>;

export interface FieldChoice {
  value: string;
  label: string;
  description?: string;
}

export type TextFormat = "email" | "uri" | "date" | "date-time";

export type FieldInput =
  | { type: "text"; initial?: string; min?: number; max?: number; pattern?: string; format?: TextFormat }
  | { type: "number"; initial?: number; min?: number; max?: number; whole: boolean }
  | { type: "toggle"; initial?: boolean }
  | { type: "one"; initial?: string; choices: FieldChoice[] }
  | { type: "many"; initial?: string[]; min?: number; max?: number; choices: FieldChoice[] }
  /** A kind of field that this version cannot show. */
  | { type: "unsupported" };

export type Field = FieldInput & { key: string; label: string; description?: string; required: boolean };

/** Keys are the agent's, so `constructor` must not find anything that the person did not enter. */
export const valueOfField = (values: FormValues, { key }: Field): FieldValue | undefined =>
  Object.hasOwn(values, key) ? values[key] : undefined;

const isEmpty = (value: FieldValue | undefined): boolean =>
  value === undefined || value === "" || (Array.isArray(value) && value.length === 0);

export function initialValues(fields: readonly Field[]): FormValues {
  return Object.fromEntries(
    fields.flatMap((field): [string, FieldValue][] => {
      // An unticked box is an answer too.
      if (field.type === "toggle") return [[field.key, field.initial ?? false]];
      return field.type === "unsupported" || field.initial === undefined ? [] : [[field.key, field.initial]];
    }),
  );
}

/** The values that go to the agent: only its own fields, and only those that were filled in. */
export function filledValues(fields: readonly Field[], values: FormValues): FormValues {
  return Object.fromEntries(
    fields.flatMap((field) => {
      const value = valueOfField(values, field);
      return value === undefined || isEmpty(value) ? [] : [[field.key, value]];
    }),
  );
}

/** Decides whether text fits an agent's regular expression, which may never finish if it is run without a limit. */
export type PatternTest = (pattern: string, text: string) => boolean;

/** What is wrong with each field, by key, in words for the person. Patterns are checked only with `fits`. */
export function formProblems(fields: readonly Field[], values: FormValues, fits?: PatternTest): [string, string][] {
  return fields.flatMap((field): [string, string][] => {
    const problem = fieldProblem(field, valueOfField(values, field), fits);
    return problem ? [[field.key, problem]] : [];
  });
}

function fieldProblem(field: Field, value: FieldValue | undefined, fits?: PatternTest): string | undefined {
  if (isEmpty(value) && !field.required) return undefined;
  switch (field.type) {
    case "text":
      if (typeof value !== "string" || value === "") return "Fill this in.";
      if (field.format && !FORMATS[field.format].test(value)) return FORMATS[field.format].problem;
      if (field.pattern && fits && !fits(field.pattern, value)) return `Match the pattern ${field.pattern}`;
      return outOfRange([...value].length, field, (range) => `Enter ${range} characters.`);
    case "number":
      if (typeof value !== "number" || !Number.isFinite(value)) return "Enter a number.";
      if (field.whole && !Number.isInteger(value)) return "Enter a whole number.";
      return outOfRange(value, field, (range) => `Enter ${range}.`);
    case "toggle":
      return typeof value === "boolean" ? undefined : "Choose yes or no.";
    case "one":
      return field.choices.some((choice) => choice.value === value) ? undefined : "Choose one.";
    case "many": {
      const offered = new Set(field.choices.map((choice) => choice.value));
      if (!Array.isArray(value) || isEmpty(value)) return `Choose at least ${Math.max(field.min ?? 1, 1)}.`;
      if (value.some((item) => !offered.delete(item))) return "Choose from the list.";
      return outOfRange(value.length, field, (range) => `Choose ${range}.`);
    }
    case "unsupported":
      return "This kind of field cannot be filled in here. Decline, and answer in the chat.";
  }
}

function outOfRange(size: number, { min, max }: { min?: number; max?: number }, say: (range: string) => string) {
  if (min !== undefined && size < min) return say(`at least ${min}`);
  if (max !== undefined && size > max) return say(`at most ${max}`);
  return undefined;
}

const isDate = (text: string): boolean => {
  const date = new Date(`${text}T00:00:00Z`);
  // 30 February parses, as a day in March.
  return !Number.isNaN(date.getTime()) && date.toISOString().slice(0, 10) === text;
};

const TIME = /^T([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/;

const FORMATS: Record<TextFormat, { test(text: string): boolean; problem: string }> = {
  email: { test: (text) => /^[^\s@]+@[^\s@]+$/.test(text), problem: "Enter an email address." },
  uri: { test: (text) => URL.canParse(text), problem: "Enter a whole address, such as https://example.com." },
  date: { test: isDate, problem: "Enter a date, such as 2030-01-31." },
  "date-time": {
    test: (text) => isDate(text.slice(0, 10)) && TIME.test(text.slice(10)),
    problem: "Enter a date and time, such as 2030-01-31T09:30:00Z.",
  },
};

/** The answers as the person gave them, for the transcript. */
export function describeValues(fields: readonly Field[], values: FormValues): { label: string; answer: string }[] {
  return fields.flatMap((field) => {
    const value = valueOfField(values, field);
    if (value === undefined) return [];
    const choices = "choices" in field ? field.choices : [];
    const words = [value].flat().map((item) => {
      if (typeof item === "boolean") return item ? "Yes" : "No";
      return choices.find((choice) => choice.value === item)?.label ?? String(item);
    });
    return [{ label: field.label, answer: words.join(", ") }];
  });
}
