import type { AgentConnection, AgentStreams, ClientServices, ProtocolVersion, TraceLine } from "../core/agent.ts";
import type { Link } from "./peer.ts";
import type { Tape } from "./tape.ts";

interface ConnectOptions {
  protocol: ProtocolVersion;
  clientVersion: string;
  known?: Link["known"];
  trace(line: TraceLine): void;
  /** With it, another window can go on with the connection. All that is sent then goes through it. */
  tape?: Tape | undefined;
}

/** Resolves once the agent has answered `initialize`. */
export async function connect(
  streams: AgentStreams,
  services: ClientServices,
  { protocol, clientVersion, known, trace, tape }: ConnectOptions,
): Promise<AgentConnection> {
  const clientInfo = { name: "acp-host", title: "ACP Host", version: clientVersion };
  const adapter = protocol === 2 ? await import("./v2/adapter.ts") : await import("./v1/adapter.ts");
  return adapter.initialize({ streams, services, clientInfo, known, trace, tape });
}
