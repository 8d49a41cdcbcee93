import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { proxyVariables } from "../../src/host/agents/proxy.ts";
import { MockModel } from "../agents/support/model.ts";
import { connect, SERVER, said } from "../server/client.ts";
import { proxyTo } from "./loopback-proxy.ts";
import { memoryCatalog } from "./memory-catalog.ts";

const LOOPBACK = "localhost,127.0.0.1,::1";
const settings = { proxy: "http://proxy:8080", noProxy: [".corp"] };

beforeEach(() => {
  for (const name of Object.keys(process.env)) if (/_proxy$/i.test(name)) vi.stubEnv(name, undefined);
});
afterEach(() => vi.unstubAllEnvs());

test.each([
  ["no proxy anywhere", {}, {}, [undefined, undefined]],
  ["the editor's", settings, {}, ["http://proxy:8080", `.corp,${LOOPBACK}`]],
  ["its own", settings, { https_proxy: "http://own" }, [undefined, `.corp,${LOOPBACK}`]],
  ["its own exceptions", settings, { no_proxy: "a, localhost" }, ["http://proxy:8080", `a,${LOOPBACK}`]],
  ["every host excepted", settings, { NO_PROXY: "*" }, ["http://proxy:8080", "*"]],
  ["its own turned off", settings, { HTTPS_PROXY: "" }, [undefined, undefined]],
])("a program's proxy, with %s", (_, editor, own, expected) => {
  const added = proxyVariables(editor, own);
  expect([added.HTTPS_PROXY, added.NO_PROXY]).toEqual(expected);
  expect([added.http_proxy, added.no_proxy]).toEqual(expected);
});

test("the proxy's password is masked", async () => {
  const { catalog, masker } = memoryCatalog({ http: { proxy: "http://me:swordfish@proxy:8080" } });
  await catalog.resolve("reference", "/w");
  expect(masker.text("swordfish")).toBe("[secret]");
});

test.each([
  ["model.invalid", ["model.invalid"]],
  ["127.0.0.1", []],
])("the reference agent reaches a model at %s, and the proxy sees %j", async (host, seen) => {
  const model = await MockModel.start();
  const proxy = await proxyTo(model.url);
  onTestFinished(async () => {
    proxy.close();
    await model.stop();
  });
  const entry = { model: "openai/m", env: { OPENAI_BASE_URL: `${model.url.replace("127.0.0.1", host)}/v1` } };
  const { env } = await memoryCatalog({ user: { a: entry }, http: { proxy: proxy.url } }).catalog.resolve("a", "/w");
  const client = await connect([SERVER, "--model", entry.model], { env });
  expect(said((await (await client.newSession()).prompt("Hi")).updates)).toBe("Done.");
  expect(proxy.hosts).toEqual(seen);
  await client.stop();
});
