import type { Masker } from "../../core/masker.ts";

/** The part of VS Code's `SecretStorage` that is needed here. */
export interface SecretStore {
  get(key: string): PromiseLike<string | undefined>;
  store(key: string, value: string): PromiseLike<void>;
  delete(key: string): PromiseLike<void>;
}

const IMPORTED = "imported.";
const SIGNED_OUT = "signedOut.v1";

/** The name under which an imported agent's environment variable is kept. */
export const importedSecretName = (agentId: string, variable: string): string => `${IMPORTED}${agentId}.${variable}`;

/** Keys, kept in the editor's secret storage. The masker learns each one that passes through here. */
export class Secrets {
  readonly #window = crypto.randomUUID();

  constructor(
    private readonly store: SecretStore,
    private readonly masker: Masker,
    private readonly ask: (name: string) => PromiseLike<string | undefined>,
  ) {}

  async get(name: string): Promise<string | undefined> {
    const value = await this.store.get(namedKey(name));
    if (value !== undefined) this.#remember(name, value);
    return value;
  }

  /** The value of `${secret:NAME}`. One that is not stored yet is asked for. */
  async lookUp(name: string): Promise<string | undefined> {
    const stored = await this.get(name);
    if (stored !== undefined) return stored;
    const entered = await this.ask(name);
    if (entered !== undefined) await this.set(name, entered);
    return entered;
  }

  async set(name: string, value: string): Promise<void> {
    this.#remember(name, value);
    await this.store.store(namedKey(name), value);
  }

  async delete(name: string): Promise<void> {
    await this.store.delete(namedKey(name));
  }

  /** The environment variables that the person gave when signing in to an agent. */
  async signInKeys(holder: string): Promise<Record<string, string>> {
    const keys: Record<string, string> = JSON.parse((await this.store.get(signInKey(holder))) ?? "{}");
    this.masker.rememberValues(keys);
    return keys;
  }

  async setSignInKeys(holder: string, keys: Readonly<Record<string, string>>): Promise<void> {
    this.masker.rememberValues(keys);
    await this.store.store(signInKey(holder), JSON.stringify(keys));
  }

  async deleteSignInKeys(holder: string): Promise<void> {
    await this.store.delete(signInKey(holder));
  }

  /** Secret storage tells every window of a change, and so carries this to those that run the same agent. */
  async announceSignOut(holder: string): Promise<void> {
    await this.store.store(SIGNED_OUT, JSON.stringify({ holder, window: this.#window, at: Date.now() }));
  }

  /** Who has been signed out in another window, if that is what a change of `key` in secret storage says. */
  async signedOutElsewhere(key: string): Promise<string | undefined> {
    if (key !== SIGNED_OUT) return undefined;
    const { holder, window } = JSON.parse((await this.store.get(key)) ?? "{}");
    return window === this.#window ? undefined : holder;
  }

  #remember(name: string, value: string): void {
    // Earlier versions stored every variable of an import, the ordinary ones too.
    if (name.startsWith(IMPORTED)) this.masker.rememberValues({ [name.slice(name.lastIndexOf(".") + 1)]: value });
    else this.masker.remember(value);
  }
}

const namedKey = (name: string): string => `secret.v1.${name}`;
const signInKey = (holder: string): string => `signIn.v1.${holder}`;
