import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { UPDATES } from "../../src/acp/updates.ts";
import { wireSchema } from "../support/wire-schema.ts";
import { updateVariants } from "./samples.ts";
import { connected, undecided } from "./support.ts";

const rows = readFileSync("docs/protocol.md", "utf8")
  .split("\n")
  .filter((line) => /^\| (method|update|\w+ capability) +\|/.test(line))
  .map((line) => {
    const [, kind, names, versions, client, server, notes] = line.split("|").map((cell) => cell.trim());
    return { kind, names: names.replaceAll("`", "").split(", "), versions, client, server, notes };
  });
const listed = rows.flatMap((row) => row.names.map((name) => ({ ...row, name })));
const namesOf = (kind, filter = () => true) =>
  listed.filter((row) => row.kind === kind && filter(row)).map(({ name }) => name);

/** The dotted path of each capability, and of each group that holds some. */
function capabilities(definitions, schema, path = []) {
  const reference = schema.$ref ?? (schema.allOf ?? schema.anyOf)?.[0].$ref;
  const { properties = {} } = reference ? definitions[reference.split("/").at(-1)] : schema;
  const keys = Object.keys(properties).filter((key) => key !== "_meta");
  const inner = keys.flatMap((key) => capabilities(definitions, properties[key], [...path, key]));
  return [{ name: path.join("."), group: keys.length > 0 }, ...inner];
}

function inSchema(version) {
  const { definitions } = wireSchema(version);
  const ofKind = (kind, items) => items.map(({ name, group }) => ({ key: `${kind} ${name}`, group }));
  return [
    ...ofKind(
      "method",
      Object.values(definitions).flatMap((one) => (one["x-method"] ? [{ name: one["x-method"] }] : [])),
    ),
    ...ofKind(
      "update",
      [...updateVariants(version).keys()].map((name) => ({ name })),
    ),
    ...ofKind("client capability", capabilities(definitions, definitions.ClientCapabilities)),
    ...ofKind("agent capability", capabilities(definitions, definitions.AgentCapabilities)),
  ];
}

function sourceOf(folder, skip) {
  return readdirSync(folder, { recursive: true })
    .filter((file) => file.endsWith(".ts") && !file.startsWith(skip))
    .map((file) => readFileSync(join(folder, file), "utf8"))
    .join("\n");
}

test("the table has everything in the schemas of both versions, once, and nothing else", () => {
  const keys = listed.map(({ kind, name }) => `${kind} ${name}`);
  const schemas = [...inSchema(1), ...inSchema(2)];
  expect(schemas.filter(({ key, group }) => !group && !keys.includes(key))).toEqual([]);
  expect(keys.filter((key, at) => keys.indexOf(key) !== at || !schemas.some((item) => item.key === key))).toEqual([]);
});

test("each row names the versions that have it, and gives a reason for what is left out", () => {
  const schemas = [1, 2].map((version) => new Set(inSchema(version).map(({ key }) => key)));
  for (const { kind, names, versions, client, server, notes } of rows) {
    const having = [1, 2].filter((version) => names.some((name) => schemas[version - 1].has(`${kind} ${name}`)));
    expect(versions, names[0]).toBe(having.join(", "));
    expect(`${client} ${server}`, names[0]).toMatch(/^(yes|no) (yes|no)$/);
    if (client === "no" || server === "no") expect(notes, names[0]).not.toBe("");
  }
});

test("the client's code has the methods and updates that the table claims", () => {
  const source = sourceOf("src/acp", "checks");
  const inCode = namesOf("method", ({ name }) => source.includes(`"${name}"`));
  expect(inCode).toEqual(namesOf("method", ({ client }) => client === "yes"));
  // An update that is left out is still known, so that it is ignored without a notice.
  expect([...UPDATES.keys()].sort()).toEqual(namesOf("update").sort());
});

test("the server's code has the methods that the table claims", () => {
  const source = sourceOf("src/server", "self-test");
  // The SDK handles this one, through the signal of each request.
  const inCode = namesOf("method", ({ name }) => name === "$/cancel_request" || source.includes(`"${name}"`));
  expect(inCode).toEqual(namesOf("method", ({ server }) => server === "yes"));
});

test.each([1, 2])("on version %i the client advertises the capabilities that the table claims", async (protocol) => {
  const { offer } = await connected({ protocol, services: { files: {}, terminals: {}, elicit: undecided() } });
  const offered = (name) =>
    name.split(".").reduce((value, key) => value?.[key], offer.clientCapabilities ?? offer.capabilities);
  expect(namesOf("client capability", ({ name }) => offered(name))).toEqual(
    namesOf("client capability", ({ client, versions }) => client === "yes" && versions.includes(protocol)),
  );
});
