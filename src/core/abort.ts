/** Settles as `work` does, or rejects with the signal's reason as soon as it aborts. The work itself goes on. */
export function abortable<T>(work: PromiseLike<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    Promise.resolve(work)
      .then(resolve, reject)
      .finally(() => signal.removeEventListener("abort", abort));
  });
}

/** Like `abortable`, but an abort settles as `instead` says, and work is not begun after one. */
export async function unlessAborted<T>(signal: AbortSignal, work: () => Promise<T>, instead: () => T): Promise<T> {
  if (signal.aborted) return instead();
  return abortable(work(), signal).catch((error) => (signal.aborted ? instead() : Promise.reject(error)));
}
