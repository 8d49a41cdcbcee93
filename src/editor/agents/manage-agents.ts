import * as vscode from "vscode";
import { plain } from "../../core/plain-text.ts";
import type { AgentListing } from "../../host/agents/catalog.ts";
import { secretsOf } from "../../host/agents/draft.ts";
import type { AgentEntry } from "../../host/agents/entry.ts";
import { planInstall } from "../../host/agents/install/plan.ts";
import { isNewer } from "../../host/agents/offers.ts";
import { importedSecretName } from "../../host/agents/secrets.ts";
import { askInDialog } from "../dialog.ts";
import { askText, pickItem } from "../quick-input.ts";
import { installAgent, withProgress } from "./install-agent.ts";
import { pickAgent } from "./pick-agent.ts";
import { type AgentServices, askSecret } from "./services.ts";
import type { AgentStore } from "./store.ts";
import { saveDraft, writeDefaultAgent, writeEntry } from "./user-settings.ts";

type Action = vscode.QuickPickItem & { run(): unknown };

const TAKES_EFFECT = "A running session changes over when you restart its agent.";
const tell = (message: string): void => void vscode.window.showInformationMessage(plain(message));

/** Manage Agents…: asks for an agent, then for what to do with it. */
export async function manageAgents(services: AgentServices, store: AgentStore): Promise<void> {
  const { catalog, secrets } = services;
  const agent = catalog.find((await pickAgent(catalog, "Manage Agents")) ?? "");
  if (!agent) return;
  const { id, name, entry, source } = agent;
  const actions: (Action | false | undefined)[] = [
    {
      label: "$(star) Make Default",
      description: "Open Chat starts it",
      run: () => writeDefaultAgent(id).then(() => tell(`${name} is now the default agent.`)),
    },
    ...(entry?.registry ? await versionActions(name, entry.registry, store) : []),
    ...secretsOf(entry ?? {}).map((secret) => ({
      label: "$(key) Change Secret…",
      description: plain(secret),
      run: async () => {
        const value = await askSecret(secret);
        if (!value) return;
        await secrets.set(secret, value);
        tell(`The secret is changed. ${TAKES_EFFECT}`);
      },
    })),
    source === "user" &&
      entry && {
        label: "$(add) Set an Environment Variable…",
        description: "such as an API key",
        run: () => setVariable(id, entry, services),
      },
    source !== "built-in" && {
      label: "$(json) Edit in Settings",
      run: () => vscode.commands.executeCommand("acpHost.editAgent", id),
    },
    source === "user" && { label: "$(trash) Remove…", run: () => remove(agent, services, store) },
  ];
  const action = await pickItem(
    actions.filter((item) => !!item),
    { title: name, placeHolder: "Choose an action", ignoreFocusOut: true },
  );
  await action?.run();
}

async function versionActions(name: string, registryId: string, store: AgentStore): Promise<Action[]> {
  const { current, previous } = (await store.installs.find(registryId)) ?? {};
  const update: Action = {
    label: current ? "$(sync) Check for Updates" : "$(cloud-download) Install",
    description: current ? `${current.version} is in use` : "",
    run: () => updateAgent(name, registryId, current?.version, store),
  };
  if (!previous) return [update];
  const label = current && isNewer(previous.version, current.version) ? "$(redo) Go Forward" : "$(discard) Go Back";
  const run = async (): Promise<void> => {
    await store.installs.rollBack(registryId);
    tell(`${name} is now at ${previous.version}. ${TAKES_EFFECT}`);
  };
  return [update, { label: `${label} to ${previous.version}`, run }];
}

async function updateAgent(name: string, id: string, version: string | undefined, store: AgentStore): Promise<void> {
  const cancel = new AbortController();
  const { agents, problem } = await withProgress("Fetching the registry", cancel, () =>
    store.registry.refresh(cancel.signal),
  );
  if (cancel.signal.aborted) return;
  const agent = agents.find((candidate) => candidate.id === id);
  const plan = agent && planInstall(agent);
  if (plan && (!version || isNewer(agent.version, version))) {
    if (await installAgent(store.installs, plan)) tell(`${name} is now at ${agent.version}. ${TAKES_EFFECT}`);
  } else if (problem) throw new Error(problem);
  else tell(plan ? `${name} ${version} is the newest version.` : `The registry has no ${name} for this computer.`);
}

async function setVariable(id: string, entry: AgentEntry, { secrets }: AgentServices): Promise<void> {
  const variable = await askText({
    prompt: "The variable's name.",
    placeHolder: "ANTHROPIC_API_KEY",
    ignoreFocusOut: true,
    validateInput: (text) =>
      /^[a-z_]\w*$/i.test(text) ? undefined : "Use letters, digits and _. The value comes next.",
  });
  const value = variable && (await askSecret(variable));
  if (!variable || !value) return;
  const secret = importedSecretName(id, variable);
  const env = { ...entry.env, [variable]: `\${secret:${secret}}` };
  await saveDraft({ id, entry: { ...entry, env }, secrets: { [secret]: value } }, secrets);
  tell(`${variable} is set. ${TAKES_EFFECT}`);
}

async function remove(
  { id, name, entry = {} }: AgentListing,
  services: AgentServices,
  store: AgentStore,
): Promise<void> {
  const { catalog, secrets } = services;
  const detail =
    "Its settings entry, the keys stored for it and what was installed for it are deleted. Its sessions are kept.";
  if (!(await askInDialog({ message: `Remove ${name}?`, detail, buttons: ["Remove"] }))) return;
  await writeEntry(id, undefined);
  if (catalog.defaultId() === id) await writeDefaultAgent(undefined);

  const others = catalog.list().flatMap((agent) => agent.entry ?? []);
  const stillUsed = others.flatMap(secretsOf);
  await secrets.deleteSignInKeys(id);
  for (const secret of secretsOf(entry)) {
    // A secret that the person named may also serve an MCP server, or another workspace.
    if (secret.startsWith(importedSecretName(id, "")) && !stillUsed.includes(secret)) await secrets.delete(secret);
  }
  if (entry.registry && !others.some(({ registry }) => registry === entry.registry))
    await store.installs.remove(entry.registry);
}
