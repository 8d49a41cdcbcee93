import { homedir } from "node:os";
import picomatch from "picomatch/posix.js";
import type { Action } from "../../core/permissions/action.ts";
import { type Decision, decide, escapeGlob, overlaps } from "../../core/permissions/decide.ts";
import { describeRule, findMistake, type Rule, type RuleScope } from "../../core/permissions/rule.ts";
import { isConfined } from "../../platform/confined.ts";
import { realPath } from "../../platform/real-path.ts";
import type { Consent, StateStore } from "../agents/consent.ts";
import type { Session } from "../sessions/session.ts";
import { nameFile, withSlashes } from "./actions.ts";

const STORE_KEY = "permissionRules.v1";
const MOST_RULES = 1000;

/** `session` is a session's work. `workspace` is our own state, which an agent cannot edit as it can the workspace's settings. */
export type RuleSource = "session" | "workspace" | "workspaceSettings" | "userSettings";

type Agent = Pick<Session, "agentId" | "family">;

export interface ListedRule {
  rule: Rule;
  source: RuleSource;
  description: string;
}

export interface RuleStores {
  settings(source: "workspaceSettings" | "userSettings"): unknown;
  writeSettings(source: "workspaceSettings" | "userSettings", rules: unknown[]): PromiseLike<void>;
  workspaceState: StateStore;
  consent: Pick<Consent, "has" | "request">;
  /** Called once for each mistake. */
  reportMistake(message: string): void;
}

const SCOPES: Record<RuleSource, RuleScope> = {
  session: "session",
  workspace: "workspace",
  workspaceSettings: "workspace",
  userSettings: "everywhere",
};

const BY_SANDBOX: ListedRule = { rule: { effect: "allow" }, source: "session", description: "Allow in the sandbox" };

/** The permission rules of every scope. */
export class RuleBook {
  readonly #reported = new Set<string>();
  #refused: string | undefined;

  constructor(private readonly stores: RuleStores) {}

  list(session: Session | undefined): ListedRule[] {
    return this.#check(session).rules;
  }

  /** Leaves out those for other agents. A rule for an agent holds for all its accounts. */
  applyingTo(session: Session): ListedRule[] {
    return this.list(session).filter(({ rule }) => isFor(rule, session));
  }

  /**
   * What a session must be given, so that it is no less restricted than one of `agent` that has the rules `own`. A rule
   * for that agent alone then holds for whoever does the work.
   */
  restrictionsOf(agent: Agent, own: readonly unknown[], heir: Agent): Rule[] {
    const fromSettings = this.list(undefined).flatMap(({ rule }) => (isFor(rule, heir) ? [] : rule));
    return [...own.filter((rule): rule is Rule => !findMistake(rule)), ...fromSettings]
      .filter((rule) => rule.effect !== "allow" && isFor(rule, agent))
      .map(({ agent: _, ...rule }) => rule);
  }

  async add(rules: Rule[], source: RuleSource, session: Session | undefined): Promise<void> {
    await this.#write(source, session, [...this.#without(rules, source, session), ...rules]);
  }

  async remove({ rule, source }: Pick<ListedRule, "rule" | "source">, session: Session | undefined): Promise<void> {
    await this.#write(source, session, this.#without([rule], source, session));
  }

  async decide(session: Session, actions: Action[]): Promise<Decision<ListedRule>> {
    const { rules, hasMistake } = this.#check(session);
    // A wrong rule may have been meant to deny something that another allows.
    const usable = rules.filter(({ rule }) => isFor(rule, session) && (rule.effect !== "allow" || !hasMistake));
    const resolved = await Promise.all(usable.map(withRealPattern));
    const loosens = ({ rule, source }: ListedRule): boolean =>
      source === "workspaceSettings" && rule.effect === "allow";
    const unaided = decide(
      resolved.filter((rule) => !loosens(rule)),
      actions,
    );
    const aided = decide(resolved, actions);
    if (unaided.effect === "ask" && unaided.rules.length === 0 && this.answersFor(session)) {
      // A line that is not understood may hide a command that a rule is against.
      const isUnknown = actions.some(
        (action) => action.type === "unknown" && action.kind === "execute" && !action.listsEveryCommand,
      );
      const against = resolved.filter(({ rule }) => isUnknown && rule.effect !== "allow" && rule.command !== undefined);
      return against.length > 0 ? { ...unaided, rules: against } : { ...unaided, effect: "allow", rules: [BY_SANDBOX] };
    }
    const needsWorkspace = aided.effect === "allow" && unaided.effect !== "allow";
    return needsWorkspace && (await this.#isAccepted(rules.filter(loosens))) ? aided : unaided;
  }

  /** Whether what no rule is against is allowed without a question: in the sandbox, unless the session is only to read. */
  answersFor(session: Session): boolean {
    if (!isConfined(session.cwd) || session.saved.get("startingMode")?.toDo === "read") return false;
    const forbidsEdits = ({ rule }: ListedRule): boolean =>
      rule.effect === "deny" && rule.kind === "edit" && !rule.path;
    return !this.#check(session).hasMistake && !this.applyingTo(session).some(forbidsEdits);
  }

  /** Only the deny rules, for what an agent does without asking. `ask` means that one of them may apply. */
  async checkDenials(session: Session, actions: () => Promise<Action[]>): Promise<Decision<ListedRule> | undefined> {
    const denials = this.applyingTo(session).filter(({ rule }) => rule.effect === "deny");
    if (denials.length === 0) return undefined;
    const decision = decide(await Promise.all(denials.map(withRealPattern)), await actions());
    return decision.rules.length > 0 ? decision : undefined;
  }

  /** Whether a deny or ask rule names this file, which then goes to the agent only if the person adds it. */
  async names(session: Session, path: string): Promise<boolean> {
    const against = this.applyingTo(session).filter(({ rule }) => rule.effect !== "allow" && rule.path !== undefined);
    if (against.length === 0) return false;
    const mention: Action = { type: "argument", kind: "execute", file: await nameFile(path, session) };
    return decide(await Promise.all(against.map(withRealPattern)), [mention]).rules.length > 0;
  }

  /** Describes the deny and ask rules that could miss something, once the agent stops asking about such actions. */
  bypassedBy(session: Session, actions: Action[]): string[] {
    return this.applyingTo(session)
      .filter(({ rule }) => rule.effect !== "allow" && actions.some((action) => overlaps(rule, action)))
      .map(({ description }) => description);
  }

  async #isAccepted(rules: ListedRule[]): Promise<boolean> {
    const detail = rules.map(({ description }) => description).join("\n");
    const question = "This workspace's settings would let agents act without asking you. Use these rules?";
    if (detail === this.#refused) return false;
    const accepted = await this.stores.consent.request({ key: "permissionRules", question, detail });
    if (!accepted) this.#refused = detail;
    return accepted;
  }

  #check(session: Session | undefined): { rules: ListedRule[]; hasMistake: boolean } {
    const rules: ListedRule[] = [];
    const mistakes: string[] = [];
    for (const source of Object.keys(SCOPES) as RuleSource[]) {
      const stored = this.#stored(source, session) ?? [];
      const values: unknown[] = Array.isArray(stored) ? stored : [];
      if (values !== stored) mistakes.push("acpHost.permissions.rules must be a list");
      if (values.length > MOST_RULES) mistakes.push(`acpHost.permissions.rules can hold ${MOST_RULES} rules`);
      for (const [index, value] of values.slice(0, MOST_RULES).entries()) {
        const mistake = findMistake(value);
        if (mistake) mistakes.push(`Rule ${index + 1} of acpHost.permissions.rules is wrong: ${mistake}`);
        else rules.push({ rule: value as Rule, source, description: describeRule(value as Rule, SCOPES[source]) });
      }
    }
    const [first] = mistakes;
    if (first && !this.#reported.has(first)) {
      this.#reported.add(first);
      this.stores.reportMistake(`${first}. Until that is mended, no rule allows anything.`);
    }
    return { rules, hasMistake: mistakes.length > 0 };
  }

  #stored(source: RuleSource, session: Session | undefined): unknown {
    if (source === "session") return session?.work.saved.get("rules");
    return source === "workspace" ? this.stores.workspaceState.get(STORE_KEY) : this.stores.settings(source);
  }

  #without(rules: Rule[], source: RuleSource, session: Session | undefined): unknown[] {
    const unwanted = new Set(rules.map((rule) => JSON.stringify(rule)));
    return [this.#stored(source, session) ?? []].flat().filter((rule) => !unwanted.has(JSON.stringify(rule)));
  }

  async #write(source: RuleSource, session: Session | undefined, rules: unknown[]): Promise<void> {
    if (source === "session") session?.work.saved.set("rules", rules.length > 0 ? rules : undefined);
    else if (source === "workspace") await this.stores.workspaceState.update(STORE_KEY, rules);
    else await this.stores.writeSettings(source, rules);
  }
}

function isFor({ agent }: Rule, { agentId, family }: Agent): boolean {
  return agent === undefined || agent === agentId || agent === family;
}

/** Files are compared with their links resolved, so the fixed start of an absolute pattern must be too. */
async function withRealPattern(listed: ListedRule): Promise<ListedRule> {
  const pattern = listed.rule.path?.replace(/^~(?=\/|$)/, () => escapeGlob(withSlashes(homedir())));
  if (pattern === undefined || !/^([a-z]:)?\//i.test(pattern)) return listed;
  const { base, glob } = picomatch.scan(pattern);
  const real = await realPath(base.replace(/\\(.)/g, "$1")).catch(() => undefined);
  const path = real === undefined ? pattern : [escapeGlob(withSlashes(real)).replace(/\/$/, ""), glob].join("/");
  return { ...listed, rule: { ...listed.rule, path } };
}
