import fc from "fast-check";
import { wireSchema } from "../support/wire-schema.ts";

// Few different strings, so that ids meet again. One has every character that framing could trip over.
const STRINGS = ["s1", "a", "b", "/w/file", "", 'é😀\n"}{\\'];

/** Random values that follow a definition of the SDK's schema. */
function arbitrary(schema, definitions) {
  const of = (part) => arbitrary(part, definitions);
  const { $ref, oneOf, anyOf, allOf, not: _, ...own } = schema;
  if ($ref) return of(definitions[$ref.split("/").at(-1)]);
  const choices = oneOf ?? anyOf;
  const parts = [...(choices ? [fc.oneof(...choices.map(of))] : []), ...(allOf ?? []).map(of)];
  if (parts.length > 0) {
    if (own.properties) parts.push(of(own));
    return fc.tuple(...parts).map((values) => (values.length === 1 ? values[0] : Object.assign({}, ...values)));
  }
  if ("const" in own) return fc.constant(own.const);
  if (own.enum) return fc.constantFrom(...own.enum);
  if (Array.isArray(own.type)) return fc.oneof(...own.type.map((type) => of({ ...own, type })));
  if (own.format === "uri") return fc.constant("file:///w/file");
  if (own.format === "date-time") return fc.constant("2030-01-01T00:00:00Z");
  if (own.contentEncoding === "base64") return fc.constant("aGk=");
  if (own.type === "array") return fc.array(of(own.items), { minLength: own.minItems ?? 0, maxLength: 2 });
  if (own.type === "object") {
    const properties = Object.entries(own.properties ?? {}).map(([key, property]) => [key, of(property)]);
    return fc.record(Object.fromEntries(properties), { requiredKeys: own.required ?? [], noNullPrototype: true });
  }
  if (own.type === "integer" || own.type === "number") return fc.nat(1);
  if (own.type === "boolean") return fc.boolean();
  return own.type === "null" ? fc.constant(null) : fc.constantFrom(...STRINGS);
}

/** The variants of `session/update`, by kind. */
export function updateVariants(version) {
  const { oneOf, anyOf } = wireSchema(version).definitions.SessionUpdate;
  const variants = (oneOf ?? anyOf).map((variant) => [variant.properties.sessionUpdate.const, variant]);
  return new Map(variants.filter(([kind]) => kind));
}

/** `count` seeded updates of each kind that the schema allows. */
export function sampleUpdates(version, count) {
  const { definitions, problem } = wireSchema(version);
  return [...updateVariants(version).values()].flatMap((variant) => {
    const valid = arbitrary(variant, definitions).filter((update) => !problem("SessionUpdate", update));
    return fc.sample(valid, { seed: 8, numRuns: count });
  });
}
