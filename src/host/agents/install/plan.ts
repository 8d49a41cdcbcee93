import type { BinaryDistribution, RegistryAgent } from "../registry.ts";

/** How an agent would be installed on this computer. */
export type InstallPlan = { agent: RegistryAgent; args: string[]; env: Record<string, string> } & (
  | { kind: "binary"; binary: BinaryDistribution }
  | { kind: "npx" | "uvx"; name: string; spec: string }
);

export interface InstallProgress {
  signal: AbortSignal;
  report(message: string): void;
}

export interface InstallContext extends InstallProgress {
  /** Added to the environment of a package manager. */
  env: Record<string, string>;
}

const SYSTEMS: Record<string, string> = { win32: "windows" };
const PROCESSORS: Record<string, string> = { arm64: "aarch64", x64: "x86_64" };

export function registryPlatform(system: string = process.platform, processor: string = process.arch): string {
  return `${SYSTEMS[system] ?? system}-${PROCESSORS[processor] ?? processor}`;
}

/** A name and perhaps a version, and nothing that the package manager would take for an option, a path or an address. */
const SPECS = {
  npx: /^(?<name>(?:@\w[\w.-]*\/)?\w[\w.-]*)(?:@(?<version>\w[\w.+-]*))?$/,
  uvx: /^(?<name>\w[\w.-]*)(?<extras>\[[\w,.-]+\])?(?:(?:==|@)(?<version>\w[\w.+!-]*))?$/,
};

/** Prefers a binary, which needs nothing else installed. Gives nothing if no distribution fits. */
export function planInstall(agent: RegistryAgent, platform = registryPlatform()): InstallPlan | undefined {
  const binary = agent.distribution.binary?.[platform];
  if (binary) return binaryPlan(agent, binary);

  for (const kind of ["npx", "uvx"] as const) {
    const { package: written = "", args = [], env = {} } = agent.distribution[kind] ?? {};
    const { name, extras = "", version = "latest" } = SPECS[kind].exec(written)?.groups ?? {};
    if (!name) continue;
    const pinned = version === "latest" ? agent.version : version;
    return { agent, kind, name, spec: `${name}${extras}${kind === "npx" ? "@" : "=="}${pinned}`, args, env };
  }
  // Windows on Arm runs x64 programs.
  const emulated = platform === "windows-aarch64" ? agent.distribution.binary?.["windows-x86_64"] : undefined;
  return emulated && binaryPlan(agent, emulated);
}

function binaryPlan(agent: RegistryAgent, binary: BinaryDistribution): InstallPlan {
  return { agent, kind: "binary", binary, args: binary.args ?? [], env: binary.env ?? {} };
}

/** Why `planInstall` gives nothing. */
export function whyNoPlan({ name, distribution }: RegistryAgent, platform = registryPlatform()): string {
  const others = Object.keys(distribution.binary ?? {}).join(", ");
  const reason = others
    ? `is built for ${others}, and this computer is ${platform}`
    : "has no package that can be installed";
  return `${name} ${reason}. Install it yourself, then add it with Custom Command….`;
}

/** What the person is shown before anything is downloaded. */
export function describePlan(plan: InstallPlan, folder: string): string {
  const source =
    plan.kind === "binary"
      ? [`Download: ${plan.binary.archive}`, `SHA-256: ${plan.binary.sha256 ?? "not given, so it cannot be checked"}`]
      : [`Package: ${plan.spec}`, `From: ${PACKAGE_SOURCES[plan.kind]}`];
  const variables = Object.entries(plan.env).map(([name, value]) => `${name}=${value}`);
  return [
    ...source,
    `Into: ${folder}`,
    plan.args.length > 0 && `Arguments: ${plan.args.join(" ")}`,
    variables.length > 0 && `Environment: ${variables.join(" ")}`,
    plan.agent.license && `Licence: ${plan.agent.license}`,
  ]
    .filter(Boolean)
    .join("\n");
}

const PACKAGE_SOURCES = {
  npx: "the registry that your npm uses. The package's own install scripts will run.",
  uvx: "the package index that your uv uses. Its build scripts may run.",
};
