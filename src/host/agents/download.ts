import { messageOf } from "../../core/errors.ts";

export interface DownloadOptions {
  limitMiB: number;
  signal: AbortSignal;
  onProgress?: (bytes: number, total: number | undefined) => void;
}

/** The body at an http or https address, in chunks. A failure names the address and the cause. */
export async function* download(url: string, options: DownloadOptions): AsyncGenerator<Uint8Array> {
  const { limitMiB, signal, onProgress } = options;
  try {
    if (!/^https?:\/\//i.test(url)) throw new Error("it is not an http or https address");
    // The editor gives extensions a `fetch` that follows its proxy settings.
    const response = await fetch(url, { signal });
    if (!response.ok) {
      await response.body?.cancel();
      throw new Error(`the server answered ${response.status} ${response.statusText}`);
    }
    const total = Number(response.headers.get("content-length")) || undefined;
    let bytes = 0;
    for await (const chunk of response.body ?? []) {
      bytes += chunk.length;
      if (Math.max(bytes, total ?? 0) > limitMiB * 2 ** 20) throw new Error(`it is over the limit of ${limitMiB} MiB`);
      onProgress?.(bytes, total);
      yield chunk;
    }
  } catch (error) {
    // `fetch` itself says only "fetch failed".
    throw new Error(`Cannot download ${url}: ${messageOf((error as Error).cause ?? error) || messageOf(error)}.`);
  }
}
