import type { SlashCommand } from "../thread/events.ts";

/** A command as the composer lists it. */
export interface ListedCommand extends SlashCommand {
  /** It ends as a prompt for a model, so the editor's selection may go with it. */
  takesContext?: boolean | undefined;
}

/** The same for every agent, and in place of an agent's own of that name. `host/composer/our-commands.ts` runs them. */
const OURS = {
  btw: { hint: "question", description: "Ask on the side, and leave the turn alone", takesContext: true },
  clear: { description: "Begin a new session, with the same agent, mode and rules" },
  until: { hint: "command", description: "Go on with the task below until the command passes" },
} satisfies Record<string, Omit<ListedCommand, "name">>;

export type OurCommandName = keyof typeof OURS | "!";

/** Agents take these for `/clear` too, without listing them. */
const CLEAR_ALIASES = ["new", "reset"];

/** What agents list for their own machinery or their terminal's look, as a name and its description. */
const INTERNAL =
  /^_|^\S+ [([](removed|internal)\b|^heapdump |^workflow-(launch-exec|authoring) |^color Set the prompt bar|^focus Toggle focus view/i;

/** The agent's commands but for its internal ones, then ours, then the prompt files whose names are still free. */
export function listCommands(ofAgent: readonly SlashCommand[], files: readonly SlashCommand[]): ListedCommand[] {
  return [
    ...ofAgent.filter(({ name, description }) => !isOurs(name) && !INTERNAL.test(`${name} ${description}`)),
    ...Object.entries(OURS).map(([name, command]) => ({ name, ...command })),
    ...files
      .filter(({ name }) => isFree(ofAgent, name))
      .map(({ name, description, hint }) => ({ name, description, hint, takesContext: true })),
  ];
}

/** Whether neither we nor the agent have a command of this name. */
export function isFree(ofAgent: readonly SlashCommand[], name: string): boolean {
  return !isOurs(name) && !CLEAR_ALIASES.includes(name) && !ofAgent.some((command) => command.name === name);
}

function isOurs(name: string): name is keyof typeof OURS {
  return Object.hasOwn(OURS, name);
}

/** The name after a leading slash, and the text after that. */
export function slashIn(text: string): { name: string; rest: string } | undefined {
  const [, name, rest = ""] = /^\s*\/(\S+)\s*(.*)$/s.exec(text) ?? [];
  return name === undefined ? undefined : { name, rest };
}

/** What follows `/goal`. It is empty for any other text. */
export function goalIn(text: string): string {
  const command = slashIn(text);
  return command?.name === "goal" ? command.rest.trim() : "";
}

export const RESUME_GOAL = "/goal resume";

export function beginsGoal(text: string): boolean {
  return !/^(clear|pause|)$/i.test(goalIn(text));
}

/** The command of ours that this text asks for, and what follows it. */
export function ourCommandIn(
  ofAgent: readonly SlashCommand[],
  text: string,
): { name: OurCommandName; rest: string } | undefined {
  if (text.startsWith("!")) return { name: "!", rest: text.slice(1).trim() };
  const { name = "", rest = "" } = slashIn(text) ?? {};
  if (isOurs(name)) return { name, rest };
  const isAlias = CLEAR_ALIASES.includes(name) && !ofAgent.some((command) => command.name === name);
  return isAlias ? { name: "clear", rest } : undefined;
}

/** Only the very first character counts, so a space before `!` or `/until` keeps it from running. */
export function runsProgram(text: string): boolean {
  return /^(?:!|\/until(?:\s|$))/.test(text);
}

/** All text that the person did not type passes through here on its way into the composer, so that it runs nothing. */
export function asPrompt(text: string): string {
  return runsProgram(text) ? ` ${text}` : text;
}

/** The commands whose names hold `query`, those that begin with it first, and the very one before them. */
export function matchCommands(commands: readonly SlashCommand[], query: string): SlashCommand[] {
  const wanted = query.normalize("NFKC").toLowerCase();
  const rank = ({ name }: SlashCommand): number => (name === query ? 0 : name.toLowerCase().startsWith(wanted) ? 1 : 2);
  return commands.filter(({ name }) => name.toLowerCase().includes(wanted)).sort((a, b) => rank(a) - rank(b));
}

/** The command that a prompt begins with, once its name is followed by a space. */
export function commandOf<Command extends SlashCommand>(
  commands: readonly Command[],
  text: string,
): Command | undefined {
  const name = /^\/(\S+)\s/.exec(text)?.[1];
  return name === undefined ? undefined : commands.find((command) => command.name === name);
}
