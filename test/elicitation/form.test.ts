import { expect, test } from "vitest";
import { readFields } from "../../src/acp/read/form.ts";
import { filledValues, formProblems, initialValues } from "../../src/core/elicitation/form.ts";
import { fitsPattern } from "../../src/host/elicitation/pattern.ts";

const string = (more) => ({ type: "string", ...more });
const many = { type: "array", items: { type: "string", enum: ["a", "b", "c"] }, minItems: 1, maxItems: 2 };

test.each([
  [string(), "", "Fill this in."],
  [string({ minLength: 2 }), "😀", "Enter at least 2 characters."],
  [string({ maxLength: 2 }), "😀😀", undefined],
  [string({ maxLength: 2 }), "abc", "Enter at most 2 characters."],
  [string({ format: "email" }), "a@example.com", undefined],
  [string({ format: "email" }), "a b", "Enter an email address."],
  [string({ format: "uri" }), "example.com", "Enter a whole address, such as https://example.com."],
  [string({ format: "date" }), "2028-02-29", undefined],
  [string({ format: "date" }), "2030-02-30", "Enter a date, such as 2030-01-31."],
  [string({ format: "date-time" }), "2030-01-31T09:30:00+01:00", undefined],
  [string({ format: "date-time" }), "2030-01-31", "Enter a date and time, such as 2030-01-31T09:30:00Z."],
  [string({ pattern: "^v\\d" }), "v1", undefined],
  [string({ pattern: "^v\\d" }), "1", "Match the pattern ^v\\d"],
  [string({ pattern: "(" }), "any", undefined],
  [string({ pattern: "^(a+)+$" }), `${"a".repeat(60)}!`, undefined],
  [string({ enum: ["a"] }), "b", "Choose one."],
  [{ type: "number", minimum: 0 }, 0, undefined],
  [{ type: "number", minimum: 0 }, -0.5, "Enter at least 0."],
  [{ type: "number" }, "ten", "Enter a number."],
  [{ type: "integer" }, 1.5, "Enter a whole number."],
  [{ type: "boolean" }, false, undefined],
  [many, [], "Choose at least 1."],
  [many, ["a", "c"], undefined],
  [many, ["a", "a"], "Choose from the list."],
  [many, ["a", "b", "c"], "Choose at most 2."],
  [{ type: "object" }, undefined, "This kind of field cannot be filled in here. Decline, and answer in the chat."],
])("the required field %j with %j: %s", (property, value, problem) => {
  const fields = readFields({ properties: { field: property }, required: ["field"] });
  expect(formProblems(fields, { field: value }, fitsPattern)).toEqual(problem ? [["field", problem]] : []);
});

test("optional fields may stay empty and are then left out, whatever their keys", () => {
  const fields = readFields({
    properties: { constructor: string({ minLength: 3 }), tags: many, odd: {}, on: { type: "boolean" } },
  });
  const values = { ...initialValues(fields), tags: [], stray: "x" };
  expect(formProblems(fields, values)).toEqual([]);
  expect(filledValues(fields, values)).toEqual({ on: false });
});
