import type { SlashCommand } from "../thread/events.ts";

/** The commands whose names hold `query`, those that begin with it first, and the very one before them. */
export function matchCommands(commands: readonly SlashCommand[], query: string): SlashCommand[] {
  const wanted = query.normalize("NFKC").toLowerCase();
  const rank = ({ name }: SlashCommand): number => (name === query ? 0 : name.toLowerCase().startsWith(wanted) ? 1 : 2);
  return commands.filter(({ name }) => name.toLowerCase().includes(wanted)).sort((a, b) => rank(a) - rank(b));
}

/** The command that a prompt begins with, once its name is followed by a space. */
export function commandOf(commands: readonly SlashCommand[], text: string): SlashCommand | undefined {
  const name = /^\/(\S+)\s/.exec(text)?.[1];
  return name === undefined ? undefined : commands.find((command) => command.name === name);
}
