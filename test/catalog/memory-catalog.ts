import { vi } from "vitest";
import { Masker } from "../../src/core/masker.ts";
import { Accounts } from "../../src/host/agents/accounts.ts";
import { AgentCatalog } from "../../src/host/agents/catalog.ts";
import { Consent } from "../../src/host/agents/consent.ts";
import { Secrets } from "../../src/host/agents/secrets.ts";

/** A real catalog on settings and storage that live in memory. The person declines every question unless told to. */
export function memoryCatalog(settings = {}) {
  const stored = new Map();
  const set = async (key, value) => void stored.set(key, value);
  const storage = { get: (key) => stored.get(key), update: set, store: set, delete: (key) => stored.delete(key) };
  const askSecret = vi.fn(async () => undefined);
  const askConsent = vi.fn(async () => false);
  const masker = new Masker();
  const secrets = new Secrets(storage, masker, askSecret);
  const consent = new Consent(storage, askConsent);
  const accounts = new Accounts(settings.accountsFolder ?? "", storage);
  const catalog = new AgentCatalog({
    settings: () => settings,
    isTrusted: () => settings.trusted ?? true,
    proxy: () => settings.http ?? {},
    installed: async () => undefined,
    reference: { script: "server.js", store: "store" },
    accounts,
    consent,
    secrets,
    masker,
  });
  return { catalog, accounts, consent, secrets, masker, settings, stored, askSecret, askConsent };
}
