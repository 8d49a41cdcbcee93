import type { Environment } from "../../platform/process-command.ts";

/** The editor's `http.proxy` and `http.noProxy`. */
export interface ProxySettings {
  proxy?: string | undefined;
  noProxy?: readonly string[] | undefined;
}

const LOOPBACK = ["localhost", "127.0.0.1", "::1"];

/**
 * What to add to a program's environment, `own`, so that it goes through the editor's proxy. A proxy that `own` names,
 * or turns off with an empty value, wins. Whichever it is, loopback goes round it.
 */
export function proxyVariables({ proxy, noProxy = [] }: ProxySettings, own: Environment): Record<string, string> {
  const named = (pattern: RegExp): string[] =>
    Object.entries(own).flatMap(([name, value]) => (pattern.test(name) && value !== undefined ? [value] : []));
  const ownProxies = named(/^(https?|all)_proxy$/i);
  const address = ownProxies.length > 0 ? "" : (proxy ?? "").trim();
  if (!address && !ownProxies.some(Boolean)) return {};

  const ownHosts = named(/^no_proxy$/i).flatMap((list) => list.split(/[\s,]+/).filter(Boolean));
  const hosts = ownHosts.length > 0 ? ownHosts : noProxy;
  // Most programs know `*` only by itself.
  const NO_PROXY = hosts.includes("*") ? "*" : [...new Set([...hosts, ...LOOPBACK])].join(",");
  // Programs disagree on the case of these names.
  const variables = { ...(address && { HTTP_PROXY: address, HTTPS_PROXY: address }), NO_PROXY };
  return Object.fromEntries(
    Object.entries(variables).flatMap(([name, value]) => [
      [name.toLowerCase(), value],
      [name, value],
    ]),
  );
}
