// What the extension and the sandbox's runner say to each other.

/** Holds a `RunnerSetup` as JSON. */
export const SETUP_VARIABLE = "ACP_HOST_SANDBOX_SETUP";

/** A runner's stdin begins with the length of its job in this many digits, and then that job as JSON. */
export const LENGTH_DIGITS = 10;

/** Holds the script for the shell inside. */
export const SCRIPT_VARIABLE = "ACP_HOST_SANDBOX_SCRIPT";

/** Inside the sandbox, names a file with a line for each host that was refused, and why. */
export const REFUSALS_VARIABLE = "ACP_HOST_REFUSED_HOSTS";

/** Inside the sandbox, names a script for bash. It reads a tool call, and fails unless the person's rules allow that. */
export const HOOK_VARIABLE = "ACP_HOST_HOOK";
/** Codex goes ahead with a call whose hook has failed with any other code. */
export const HOOK_COMMAND = `bash "$${HOOK_VARIABLE}" || exit 2`;

/** What a runner needs in order to load. It is the same for every job, so one can start before its job is known. */
export interface RunnerSetup {
  /** The folder of `@anthropic-ai/sandbox-runtime`. */
  runtime: string;
  /** The path of each program that the runtime needs, by its name. */
  programs: Record<string, string>;
  /** What to do on this system if the sandbox does not hold. */
  advice: string;
}

export interface SandboxJob {
  /** A script for bash, which runs inside the sandbox. It sets the whole environment, and starts the program. */
  script: string;
  writable: string[];
  /** These two outweigh `writable`, unless that or `visible` names a path within a hidden one. */
  readOnly: string[];
  hidden: string[];
  visible: string[];
  /** A writable folder for temporary files. */
  temporary: string;
  hosts: string[];
  signIns: SharedSignIn[];
  /** Whether the program needs `HOOK_VARIABLE`. */
  hasHook: boolean;
  /** A file with the `Listener` of the window that has the session now. */
  listenerFile: string;
}

/** A sign-in whose tokens are replaced on use. The agent has only the copy, whose folder it cannot move. */
export interface SharedSignIn {
  original: string;
  copy: string;
  /** A file that is hidden from the agent, with a hash of the tokens that the two last had in common. */
  stamp: string;
}

export interface Listener {
  path: string;
  token: string;
}

/**
 * One line of JSON on a connection of its own, which is sent again until it has an answer. That to `host` and `call` is
 * "allow", or else why it is refused.
 */
export type RunnerMessage =
  { type: "host"; host: string; port: number } | { type: "blocked"; path: string } | { type: "call"; lines: string };

export function asInput(job: SandboxJob): string {
  const json = JSON.stringify(job);
  return `${Buffer.byteLength(json)}`.padStart(LENGTH_DIGITS, "0") + json;
}

/** One word for a POSIX shell, whatever it holds. */
export function shellWord(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}
