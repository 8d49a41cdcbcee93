/** Readers for parsed JSON that nobody has validated. A value of the wrong type reads as absent; none throws. */
import { isObject } from "../core/json.ts";

export type Fields = Record<string, unknown>;

const NO_FIELDS: Fields = Object.freeze({});

export const isFields = isObject;

export const fields = (value: unknown): Fields => (isFields(value) ? value : NO_FIELDS);

export const text = (value: unknown): string | undefined => (typeof value === "string" ? value : undefined);

export const number = (value: unknown): number | undefined =>
  typeof value === "number" && Number.isFinite(value) ? value : undefined;

export const count = (value: unknown): number | undefined =>
  Number.isSafeInteger(value) && (value as number) >= 0 ? (value as number) : undefined;

export const oneOf = <T extends string>(known: readonly T[], value: unknown): T | undefined =>
  known.includes(value as T) ? (value as T) : undefined;

export const texts = (value: unknown): string[] =>
  Array.isArray(value) ? value.filter((item) => typeof item === "string") : [];

/** Reads each object of an array, and leaves out those that `read` cannot use. */
export function list<T>(value: unknown, read: (item: Fields) => T | undefined): T[] {
  const items: T[] = [];
  if (!Array.isArray(value)) return items;
  for (const item of value) {
    const result = isFields(item) ? read(item) : undefined;
    if (result !== undefined) items.push(result);
  }
  return items;
}

type Present<T> = { [K in keyof T as undefined extends T[K] ? never : K]: T[K] } & {
  [K in keyof T as undefined extends T[K] ? K : never]?: Exclude<T[K], undefined>;
};

/** The object without its undefined properties, which would erase earlier values in a merge. */
export function present<const T extends object>(value: T): Present<{ -readonly [K in keyof T]: T[K] }> {
  const result: Fields = {};
  for (const key in value) if (value[key] !== undefined) result[key] = value[key];
  return result as never;
}
