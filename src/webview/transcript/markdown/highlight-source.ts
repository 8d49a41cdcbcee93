/** The bundle of highlight-worker.ts, which the build puts here. A webview can start a worker only from a blob. */
declare const HIGHLIGHT_WORKER: string;

export const source = HIGHLIGHT_WORKER;
