import { type AgentDraft, draftAgent } from "../../host/agents/draft.ts";
import { parseCommandLine, suggestName } from "../../host/agents/pasted-command.ts";
import { askText, pickItem, type TextOptions } from "../quick-input.ts";

const PROVIDERS = [
  { label: "Anthropic", id: "anthropic", key: "ANTHROPIC_API_KEY" },
  { label: "Gemini", id: "gemini", key: "GEMINI_API_KEY" },
  { label: "OpenAI-compatible", description: "OpenAI, or a local server", id: "openai", key: "OPENAI_API_KEY" },
];

async function ask(options: TextOptions): Promise<string | undefined> {
  const required = (text: string): string | undefined => (text.trim() ? undefined : "This cannot be empty.");
  const answer = await askText({
    title: "Add Agent",
    ignoreFocusOut: true,
    validateInput: required,
    ...options,
  });
  return answer?.trim();
}

export async function askForCommand(takenIds: string[]): Promise<AgentDraft | undefined> {
  const line = await ask({
    prompt: "The command that starts the agent. Put quotes around a path with spaces.",
    placeHolder: "my-agent --acp",
    validateInput: (text) => (parseCommandLine(text) ? undefined : "Enter a command."),
  });
  const entry = parseCommandLine(line ?? "");
  const name = entry && (await ask({ prompt: "A name for the agent.", value: suggestName(entry) }));
  return name ? draftAgent(name, { name, ...entry }, takenIds) : undefined;
}

export async function askForModel(takenIds: string[]): Promise<AgentDraft | undefined> {
  const options = { title: "Add Agent", placeHolder: "Choose a provider", ignoreFocusOut: true };
  const provider = await pickItem(PROVIDERS, options);
  const model = provider && (await ask({ prompt: "The model's name, as the provider's API spells it." }));
  if (!provider || !model) return undefined;

  const address =
    provider.id === "openai"
      ? await ask({
          prompt: "The API's address, such as http://localhost:11434/v1. Leave it empty for OpenAI.",
          validateInput: (text) =>
            /^\s*(https?:\/\/\S+)?\s*$/.test(text) ? undefined : "Begin with http:// or https://.",
        })
      : "";
  if (address === undefined) return undefined;
  const key = await ask({
    prompt: `The API key, which is kept in secret storage. Leave it empty to use ${provider.key} from the environment, or no key.`,
    password: true,
    validateInput: () => undefined,
  });
  if (key === undefined) return undefined;

  const entry = { name: model, model: `${provider.id}/${model}`, env: key ? { [provider.key]: key } : {} };
  const draft = draftAgent(model, entry, takenIds);
  if (address) draft.entry.env = { ...draft.entry.env, OPENAI_BASE_URL: address };
  return draft;
}
