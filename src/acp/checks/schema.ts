import v1 from "@agentclientprotocol/sdk/schema/v1/schema.unstable.json";
import v2 from "@agentclientprotocol/sdk/schema/v2/schema.unstable.json";
import { Ajv2020 } from "ajv/dist/2020.js";
import { fields, list } from "../json.ts";

export type MessageKind = "Request" | "Response" | "Notification";

const DEFINITIONS: Record<"v1" | "v2", Record<string, unknown>> = { v1: v1.$defs, v2: v2.$defs };

// Unoptimised, because each definition is compiled for only a few messages.
const ajv = new Ajv2020({
  strict: false,
  validateSchema: false,
  validateFormats: false,
  inlineRefs: false,
  code: { optimize: false },
});
for (const [id, $defs] of Object.entries(DEFINITIONS)) ajv.addSchema({ $defs }, id);

/** The SDK's JSON schema for one protocol version. */
export class WireSchema {
  readonly #id: keyof typeof DEFINITIONS;

  constructor(version: unknown) {
    this.#id = version === 2 ? "v2" : "v1";
  }

  /** What is wrong with a message's params or result, if anything. */
  problem(method: string, kind: MessageKind, body: unknown): string | undefined {
    if (method.startsWith("_")) return undefined;
    const [name] =
      Object.entries(DEFINITIONS[this.#id]).find(
        ([name, definition]) => name.endsWith(kind) && fields(definition)["x-method"] === method,
      ) ?? [];
    if (!name) return 'the protocol has no such method, and a private one must begin with "_"';
    return (method === "session/update" && this.#updateProblem(fields(body).update)) || this.#validate(name, body);
  }

  /** Against the whole union, the errors would be those of every other kind of update. */
  #updateProblem(update: unknown): string | undefined {
    const { sessionUpdate } = fields(update);
    const union = fields(DEFINITIONS[this.#id].SessionUpdate);
    const keyword = union.oneOf ? "oneOf" : "anyOf";
    const kinds = list(union[keyword], ({ properties }) => fields(fields(properties).sessionUpdate).const ?? null);
    const index = kinds.indexOf(sessionUpdate ?? "");
    // Version 2 leaves room for more kinds.
    if (index < 0) return this.#id === "v1" ? `the kind ${JSON.stringify(sessionUpdate)} is unknown` : undefined;
    const problem = this.#validate(`SessionUpdate/${keyword}/${index}`, update);
    return problem && `${sessionUpdate}: ${problem}`;
  }

  #validate(path: string, value: unknown): string | undefined {
    if (ajv.validate(`${this.#id}#/$defs/${path}`, value)) return undefined;
    // The deepest place is the most telling, and its last error sums up those of a union's branches.
    const error = ajv.errors?.reduce((best, next) =>
      next.instancePath.length >= best.instancePath.length ? next : best,
    );
    const message = /^(oneOf|anyOf)$/.test(error?.keyword ?? "") ? "is not in any allowed form" : error?.message;
    return `${error?.instancePath.slice(1)} ${message}`.trim();
  }
}
