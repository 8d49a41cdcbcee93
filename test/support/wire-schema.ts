import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { Ajv2020 } from "ajv/dist/2020.js";

const require = createRequire(import.meta.url);
const loaded = new Map();

/** The SDK's JSON schema for a protocol version, unstable parts included. */
export function wireSchema(version) {
  if (!loaded.has(version)) {
    const path = require.resolve(`@agentclientprotocol/sdk/schema/v${version}/schema.unstable.json`);
    const definitions = JSON.parse(readFileSync(path, "utf8")).$defs;
    const ajv = new Ajv2020({
      strict: false,
      validateSchema: false,
      inlineRefs: false,
      code: { optimize: false },
      logger: false,
      formats: { uri: (text) => URL.canParse(text) },
    }).addSchema({ $defs: definitions }, "acp");
    /** What is wrong with `value` as the named definition, or undefined. */
    const problem = (name, value) => {
      const validate = ajv.getSchema(`acp#/$defs/${name}`);
      return validate(value) ? undefined : `not a valid ${name}: ${ajv.errorsText(validate.errors)}`;
    };
    loaded.set(version, { definitions, problem });
  }
  return loaded.get(version);
}

/** Methods outside the schema that the client sends, each with the definition whose shape it must still have. */
const EXTENSIONS = {
  "_session/steering": "PromptRequest",
  "session/set_model": "CloseSessionRequest",
  "_codex/hooks/list": "ListSessionsRequest",
  "_codex/hooks/trust": "ListSessionsRequest",
};

/** Follows one connection, and says what is wrong with each message that the client sends on it. */
export class SentMessageCheck {
  version = 1;
  asked = new Map();

  received({ id, method }) {
    if (method !== undefined && id !== undefined) this.asked.set(id, method);
  }

  problem(message) {
    if (message.method === "initialize") this.version = message.params.protocolVersion;
    const { definitions, problem } = wireSchema(this.version);
    const named = (method, ending) =>
      Object.keys(definitions).find((name) => definitions[name]["x-method"] === method && name.endsWith(ending));

    if (message.jsonrpc !== "2.0") return "not JSON-RPC 2.0";
    if ("error" in message) return problem("Error", message.error);
    const method = message.method ?? this.asked.get(message.id);
    const ending = !message.method ? "Response" : "id" in message ? "Request" : "Notification";
    const name = named(method, ending) ?? EXTENSIONS[method];
    if (!name) return `version ${this.version} has no ${ending} for ${method}`;
    return problem(name, message.method ? message.params : message.result);
  }
}
