import { createCipheriv, createDecipheriv, randomBytes } from "node:crypto";
import { logged } from "../../base/log.ts";
import type { SecretStore } from "../agents/secrets.ts";

const CIPHER = "aes-256-gcm";
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/**
 * Encrypts a session's saved values that hold a secret, so that they come back as typed and no file shows the secret.
 * The key is in the editor's secret storage. It is the session's own, so only the window that holds its lock makes it.
 */
export class Seal {
  readonly #name: string;
  #key: Buffer | undefined;

  constructor(
    private readonly secrets: SecretStore | undefined,
    sessionId: string,
  ) {
    this.#name = `seal.v1.${sessionId}`;
  }

  /** Undefined where there is no secret storage. */
  close(value: unknown): Promise<string | undefined> {
    return this.#encrypt(JSON.stringify(value)).catch(logged("A value with a secret is stored only masked"));
  }

  /** Undefined if the key is gone. */
  open(sealed: string): Promise<unknown> {
    return this.#decrypt(Buffer.from(sealed, "base64")).catch(logged("A value with a secret comes back masked"));
  }

  async discard(): Promise<void> {
    await this.secrets?.delete(this.#name).then(undefined, logged("A deleted session's key stays in secret storage"));
  }

  async #encrypt(text: string): Promise<string> {
    if (!this.secrets) throw new Error("There is no secret storage.");
    if (!(await this.#storedKey())) await this.secrets.store(this.#name, randomBytes(32).toString("base64"));
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv(CIPHER, (await this.#storedKey()) ?? "", nonce);
    return Buffer.concat([nonce, cipher.update(text), cipher.final(), cipher.getAuthTag()]).toString("base64");
  }

  async #decrypt(bytes: Buffer): Promise<unknown> {
    const key = await this.#storedKey();
    if (!key) throw new Error("Its key is no longer in secret storage.");
    const decipher = createDecipheriv(CIPHER, key, bytes.subarray(0, NONCE_BYTES)).setAuthTag(
      bytes.subarray(-TAG_BYTES),
    );
    return JSON.parse(
      Buffer.concat([decipher.update(bytes.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()]).toString(),
    );
  }

  async #storedKey(): Promise<Buffer | undefined> {
    const stored = this.#key ? undefined : await this.secrets?.get(this.#name);
    if (stored) this.#key = Buffer.from(stored, "base64");
    return this.#key;
  }
}
