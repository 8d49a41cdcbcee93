import { expect, test } from "vitest";
import { UPDATES } from "../../src/acp/updates.ts";
import { takeWireRecord } from "../support/wire-record.ts";
import { coverageGaps } from "./coverage-reporter.ts";
import { inSchema, listed, namesOf, rows } from "./coverage-table.ts";
import { connected, SETUP, undecided } from "./support.ts";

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

test("the client knows every update, so that one that is left out is ignored without a notice", () => {
  expect([...UPDATES.keys()].sort()).toEqual(namesOf("update").sort());
});

test("a request is on record only once it has got a result", async () => {
  const { wire, agent } = await connected({ protocol: 2 });
  const refused = agent.newSession(SETUP);
  (await wire.call("session/new")).refuse({ code: -32601, message: "Method not found" });
  await expect(refused).rejects.toThrow();
  expect(takeWireRecord()).toEqual(["client 2 method initialize"]);
});

test("the report names a claim that no test backs, and a request that works although the table denies it", () => {
  const gaps = coverageGaps(new Set(["client 1 method session/new", "client 1 method providers/list"]));
  expect(gaps).toContain("No passing test has this on the wire: client 2 method session/new");
  expect(gaps).toContain("The table says no, but a test has it on the wire: client 1 method providers/list");
  expect(gaps.filter((gap) => gap.endsWith("client 1 method session/new"))).toEqual([]);
});

test.each([1, 2])("on version %i the client advertises the capabilities that the table claims", async (protocol) => {
  const { offer } = await connected({ protocol, services: { files: {}, terminals: {}, elicit: undecided() } });
  const offered = (name) =>
    name.split(".").reduce((value, key) => value?.[key], offer.clientCapabilities ?? offer.capabilities);
  expect(namesOf("client capability", ({ name }) => offered(name))).toEqual(
    namesOf("client capability", ({ client, versions }) => client === "yes" && versions.includes(protocol)),
  );
});
