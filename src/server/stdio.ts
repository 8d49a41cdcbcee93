import { Readable } from "node:stream";
import { ndJsonStream, type Stream } from "@agentclientprotocol/sdk/unstable";

/** Room for several blocks of 10 MiB, so that an oversized block gets an answer and not a closed connection. */
const MAX_MESSAGE_BYTES = 128 * 1024 * 1024;

/** Takes stdout for the protocol. From here on, whatever else is written to it, by `console.log` too, goes to stderr. */
export function claimStdio(): Stream {
  const { stdin, stdout, stderr } = process;
  const write = stdout.write.bind(stdout);
  stdout.write = stderr.write.bind(stderr);
  // A client that has gone is seen by the failed write; it must not also be an uncaught error.
  for (const stream of [stdout, stderr]) stream.on("error", () => {});
  const output = new WritableStream<Uint8Array>({
    write: (bytes) =>
      new Promise((resolve, reject) => void write(bytes, (error) => (error ? reject(error) : resolve()))),
  });
  const input = Readable.toWeb(stdin) as ReadableStream<Uint8Array>;
  return ndJsonStream(output, input, { maxMessageBytes: MAX_MESSAGE_BYTES });
}
