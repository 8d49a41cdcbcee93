import * as v2 from "@agentclientprotocol/sdk/experimental/v2/unstable";
import * as v1 from "@agentclientprotocol/sdk/unstable";
import { expect, test } from "vitest";
import { sampleUpdates } from "./samples.ts";
import { opened, updateLine, Wire } from "./support.ts";

/** The updates as the SDK's own client hands them to a handler, after its validation. */
async function parsedBySdk(protocol, updates) {
  const sdk = protocol === 1 ? v1 : v2;
  const wire = new Wire();
  const parsed = [];
  const connection = sdk
    .client()
    .onNotification("session/update", ({ params }) => void parsed.push(params.update))
    .connect(sdk.ndJsonStream(wire.streams.writable, wire.streams.readable));
  const hello = { protocolVersion: protocol, info: { name: "test", version: "1" } };
  await Promise.all([connection.agent.request("initialize", hello), wire.answer("initialize", hello)]);
  wire.write(updates.map((update) => updateLine(update)).join(""));
  await wire.flush();
  connection.close();
  return parsed;
}

async function eventsOf(protocol, updates) {
  const { wire, events } = await opened({ protocol });
  await wire.update(updates);
  return events;
}

test.each([1, 2])(
  "on version %i every kind of update gives the same events with and without the SDK",
  async (protocol) => {
    const updates = sampleUpdates(protocol, 30);
    const parsed = await parsedBySdk(protocol, updates);
    expect(parsed).toHaveLength(updates.length);
    const events = await eventsOf(protocol, updates);
    expect(events.length).toBeGreaterThan(updates.length / 2);
    expect(events).toEqual(await eventsOf(protocol, parsed));
  },
);
