import { hideInValue, isSecretName } from "../../core/agents/find-secrets.ts";
import { plain } from "../../core/plain-text.ts";
import type { AgentListing } from "../../host/agents/catalog.ts";
import { hiderInto, secretsOf, withoutSecret } from "../../host/agents/draft.ts";
import type { AgentEntry } from "../../host/agents/entry.ts";
import type { Secrets } from "../../host/agents/secrets.ts";
import { askInDialog } from "../dialog.ts";
import { askText } from "../quick-input.ts";
import { type Action, TAKES_EFFECT, tell } from "./action.ts";
import { type AgentServices, askSecret } from "./services.ts";
import { saveDraft, writeEntry } from "./user-settings.ts";

/** What Manage Agents… can do with an agent's keys and variables. */
export async function keyActions(agent: AgentListing, { catalog, secrets }: AgentServices): Promise<Action[]> {
  const { id, entry, source } = agent;
  const actions = secretsOf(entry ?? {}).flatMap((secret): Action[] => [
    { label: "$(key) Change Secret…", description: plain(secret), run: () => changeSecret(secret, secrets) },
    { label: "$(close) Delete Secret…", description: plain(secret), run: () => deleteSecret(agent, secret, secrets) },
  ]);
  const holder = catalog.keyHolder(id);
  const signedInWith = Object.keys(await secrets.signInKeys(holder)).join(", ");
  if (signedInWith) {
    const run = (): Promise<void> => confirmDeleting(signedInWith, () => secrets.deleteSignInKeys(holder));
    actions.push({ label: "$(close) Delete Sign-in Key…", description: plain(signedInWith), run });
  }
  if (source === "user" && entry) {
    const run = (): Promise<void> => setVariable(id, entry, secrets);
    actions.push({ label: "$(add) Set an Environment Variable…", description: "such as an API key", run });
  }
  return actions;
}

async function changeSecret(secret: string, secrets: Secrets): Promise<void> {
  const value = await askSecret(secret);
  if (!value) return;
  await secrets.set(secret, value);
  tell(`The secret is changed. ${TAKES_EFFECT}`);
}

function deleteSecret({ id, entry, source }: AgentListing, secret: string, secrets: Secrets): Promise<void> {
  return confirmDeleting(secret, async () => {
    if (source === "user" && entry) await writeEntry(id, withoutSecret(entry, secret));
    await secrets.delete(secret);
  });
}

async function confirmDeleting(name: string, remove: () => Promise<void>): Promise<void> {
  const detail = "It is deleted from secret storage. The agent and its sessions stay.";
  if (!(await askInDialog({ message: `Delete ${name}?`, detail, buttons: ["Delete"] }))) return;
  await remove();
  tell(`${name} is deleted. ${TAKES_EFFECT}`);
}

async function setVariable(id: string, entry: AgentEntry, secrets: Secrets): Promise<void> {
  const variable = await askText({
    prompt: "The variable's name.",
    placeHolder: "ANTHROPIC_API_KEY",
    ignoreFocusOut: true,
    validateInput: (text) =>
      /^[a-z_]\w*$/i.test(text) ? undefined : "Use letters, digits and _. The value comes next.",
  });
  if (!variable) return;
  const prompt = `The value of ${variable}. It is kept in settings, but for any key in it.`;
  const value = await (isSecretName(variable) ? askSecret(variable) : askText({ prompt, ignoreFocusOut: true }));
  if (!value) return;
  const hidden: Record<string, string> = {};
  const hide = hiderInto(hidden, id);
  // The labels of secrets inside a value, such as "password", could be another variable's too.
  const written = isSecretName(variable)
    ? hide(variable, value)
    : hideInValue(variable, value, (_, secret) => hide(variable, secret));
  await saveDraft({ id, entry: { ...entry, env: { ...entry.env, [variable]: written } }, secrets: hidden }, secrets);
  tell(`${variable} is set. ${TAKES_EFFECT}`);
}
