export type LogLevel = "info" | "warn" | "error";
export type LogSink = (level: LogLevel, line: string) => void;

let sink: LogSink | undefined;

/** What Show Log shows. Until this is called, as in the server, the log goes nowhere. */
export function logTo(next: LogSink | undefined): void {
  sink = next;
}

/** People attach the log to reports, so no prompt and no file's text goes into it. The sink masks secrets. */
export const log = {
  info: (line: string): void => sink?.("info", line),
  warn: (line: string): void => sink?.("warn", line),
  error: (line: string): void => sink?.("error", line),
};

/** For `catch`, where work goes on without what has failed: `.catch(logged("Pruning failed"))`. */
export function logged(what: string): (error: unknown) => undefined {
  return (error) => void log.warn(`${what}: ${error instanceof Error ? error.message : String(error)}`);
}
