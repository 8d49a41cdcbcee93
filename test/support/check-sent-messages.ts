/**
 * A set-up file for every test: each message that the client sends is checked against the SDK's JSON schema.
 * `connect` is the real one, with a listener added to its trace.
 */
import { afterEach, expect, vi } from "vitest";

const problems = vi.hoisted(() => []);

vi.mock("../../src/acp/connect.ts", async (importOriginal) => {
  const [real, { SentMessageCheck }] = await Promise.all([importOriginal(), import("./wire-schema.ts")]);
  const connect = (streams, services, options) => {
    const check = new SentMessageCheck();
    const trace = (line) => {
      if (line.channel === "received") check.received(JSON.parse(line.text));
      const problem = line.channel === "sent" && check.problem(JSON.parse(line.text));
      if (problem) problems.push(`${line.text.slice(0, 500)} is ${problem}`);
      options.trace(line);
    };
    return real.connect(streams, services, { ...options, trace });
  };
  return { ...real, connect };
});

afterEach(() => expect(problems.splice(0), "messages that the schema does not allow").toEqual([]));
