import { isObject } from "../../core/json.ts";

/** A variable that holds an agent's settings as JSON, with `more` laid over what the person has in it. */
export async function withJsonVariable(
  env: Record<string, string | undefined>,
  name: string,
  more: object,
): Promise<Record<string, string>> {
  const { parse } = await import("jsonc-parser");
  return { [name]: JSON.stringify(merged(parse(env[name] ?? "{}"), more)) };
}

function merged(under: unknown, over: unknown): unknown {
  if (Array.isArray(under) && Array.isArray(over)) return [...under, ...over];
  if (!isObject(under) || !isObject(over)) return over;
  return {
    ...under,
    ...Object.fromEntries(Object.entries(over).map(([key, each]) => [key, merged(under[key], each)])),
  };
}
