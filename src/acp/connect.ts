import type { Connect } from "../core/agent.ts";

export const connect: Connect = async (streams, services, { protocol, clientVersion, trace }) => {
  const clientInfo = { name: "acp-host", title: "ACP Host", version: clientVersion };
  const adapter = protocol === 2 ? await import("./v2/adapter.ts") : await import("./v1/adapter.ts");
  return adapter.initialize({ streams, services, clientInfo, trace });
};
