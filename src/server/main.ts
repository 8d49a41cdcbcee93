#!/usr/bin/env node
import { messageOf } from "./errors.ts";
import { readFlags } from "./flags.ts";
import { type ServeOptions, serve } from "./serve.ts";

let options: ServeOptions | string;
try {
  options = readFlags(process.argv.slice(2));
} catch (error) {
  console.error(`${messageOf(error)}\nRun acp-host-server --help for the options.`);
  process.exit(2);
}

if (typeof options === "string") {
  console.log(options);
} else {
  const server = serve(options);
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => void server.shutdown());
  await server.closed;
  process.exit(0);
}
