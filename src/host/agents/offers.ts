import coerce from "semver/functions/coerce.js";
import type { AgentListing } from "./catalog.ts";
import type { FoundAgent } from "./discover.ts";
import type { AgentEntry } from "./entry.ts";
import type { Installed } from "./install/installs.ts";
import { type InstallPlan, planInstall, whyNoPlan } from "./install/plan.ts";
import type { RegistryAgent } from "./registry.ts";
import { WELL_KNOWN } from "./well-known.ts";

/** A line of Add Agent…. */
export interface Offer extends FoundAgent {
  /** What must be installed first. */
  plan?: InstallPlan | undefined;
  /** The version that is installed from the registry. */
  installedVersion?: string | undefined;
  /** The id under which the settings already have this agent. */
  addedAs?: string | undefined;
  /** Why it cannot be added. */
  problem?: string | undefined;
}

/** What is already on this computer, then the registry's agents, the well-known ones first. */
export function listOffers(
  found: FoundAgent[],
  registry: RegistryAgent[],
  installed: ReadonlyMap<string, Installed | undefined>,
  added: AgentListing[],
): Offer[] {
  const isWellKnown = (agent: RegistryAgent): number => Number(WELL_KNOWN.some(({ id }) => id === agent.id));
  const fromRegistry = registry
    .toSorted((a, b) => isWellKnown(b) - isWellKnown(a) || a.name.localeCompare(b.name))
    .map(({ id, name }): FoundAgent => ({ id, source: "Registry", entry: { name, registry: id } }));

  return [...found, ...fromRegistry].map((offer): Offer => {
    const addedAs = added.find(({ entry, source }) => source === "user" && entry && isSame(entry, offer.entry))?.id;
    if (!offer.entry.registry) return { ...offer, addedAs };

    const agent = registry.find(({ id }) => id === offer.entry.registry);
    const installedVersion = installed.get(offer.entry.registry)?.current.version;
    const plan = agent && planInstall(agent);
    const entry = { ...offer.entry, name: agent?.name ?? offer.id };
    if (!plan && !installedVersion) return { ...offer, entry, problem: agent ? whyNoPlan(agent) : unlisted(offer) };
    const isWanted = !installedVersion || (agent && isNewer(agent.version, installedVersion));
    return { ...offer, entry, addedAs, installedVersion, plan: isWanted ? plan : undefined };
  });
}

const unlisted = ({ source, entry }: FoundAgent): string =>
  `${source} names the registry's agent "${entry.registry}", which this list lacks. Fetch the registry again, or add it with Custom Command….`;

export function isNewer(version: string, than: string): boolean {
  const [a, b] = [version, than].map((text) => coerce(text, { includePrerelease: true, loose: true }));
  return a && b ? a.compare(b) > 0 : version !== than;
}

/** An imported entry is known by its name, its command and its variables' names, since its keys have been moved out. */
function isSame(added: AgentEntry, offered: AgentEntry): boolean {
  if (Object.keys(offered.env ?? {}).some((name) => added.env?.[name] === undefined)) return false;
  if (offered.registry) return added.registry === offered.registry;
  return added.command === offered.command && added.name === offered.name;
}
