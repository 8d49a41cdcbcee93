import type { ShellWord } from "./shell.ts";

/** Programs that test, compile or lint. Not `make test` or `mvn test`, whose further words are further targets. */
const PROGRAMS = [
  ...["ava", "jest", "mocha", "playwright test", "vitest", "tsc", "vue-tsc"],
  ...["biome check", "biome lint", "eslint", "oxlint", "stylelint"],
  ...["pytest", "unittest", "flake8", "mypy", "pylint", "pyright", "ruff check"],
  ...["rspec", "rubocop", "phpstan", "phpunit", "shellcheck", "golangci-lint run"],
  ...["clang", "clang++", "g++", "gcc", "javac", "rustc"],
];
/** What finds such a program in the project. */
const LAUNCHERS = [
  "npx",
  "bunx",
  "pnpm exec",
  "pnpm",
  "yarn",
  "python -m",
  "python3 -m",
  "uv run",
  "poetry run",
  "bundle exec",
];
const FOLDERS = ["node_modules/.bin", ".venv/bin", "venv/bin", "vendor/bin"].flatMap((path) => [
  `${path}/`,
  `./${path}/`,
]);
const SCRIPTS = ["test", "run test", "run lint", "run typecheck"];
const VERBS = {
  npm: SCRIPTS,
  bun: SCRIPTS,
  pnpm: [...SCRIPTS, "lint", "typecheck"],
  yarn: [...SCRIPTS, "lint", "typecheck"],
  node: ["--test"],
  deno: ["test", "check", "lint"],
  go: ["test", "build", "vet"],
  cargo: ["test", "build", "check", "clippy"],
  dotnet: ["test", "build"],
  swift: ["test", "build"],
  mix: ["test", "compile"],
};

const CHECKERS = new Set([
  ...["", ...FOLDERS, ...LAUNCHERS.map((words) => `${words} `)].flatMap((start) =>
    PROGRAMS.map((name) => start + name),
  ),
  ...Object.entries(VERBS).flatMap(([tool, verbs]) => verbs.map((verb) => `${tool} ${verb}`)),
]);
const LONGEST_CHECKER = 4;
/**
 * Options that choose what is checked, how strictly, or how it is reported. Any other may write a file or run a
 * program, as `--outputFile`, `--fix` and `-exec` do.
 */
const USUAL_OPTION = new RegExp(
  `^--?(${[
    "|[vqxs]+|[gikmnptw]|r[aA]|O\\d|W[a-z-]+|no-[a-z-]+|noEmit|help|version|std|target",
    "run|grep|match|filter|exclude|skip|exact|ignored|tests?|test-?name-?pattern|testPathPatterns?|runTestsByPath|lf|ext",
    "project|package|workspaces?|lib|doc|all|all-targets|all-features|features|release|locked|offline",
    "bail|failfast|maxfail|max-warnings|strict|skipLibCheck|passWithNoTests|race|short|count|ci|forceExit",
    "watch(All)?|runInBand|(max-?)?workers|test-threads|(test-?)?timeout|cover(age)?|cov|cov-report|list(Tests|Files(Only)?)?|collect-only",
    "verbose|quiet|silent|colors?|pretty|nocapture|tb|durations|disable-warnings|(test-)?reporter|(output-)?format",
  ].join("|")})$`,
);
/** Where one of those letters means something else: a plug-in, a fix, or a folder to write to. */
const UNUSUAL = /pytest -p$|rubocop -\w*x\w*$|javac -s$/;
/** An option, a file of further arguments, a setting, or an address from which code could be loaded. */
const MORE_THAN_A_NAME = /^[-@]|=|^\/?[\w-]{2,}:[^:\s]|^\/\w:/;

/** The first words of a command, if they name a test runner, a compiler or a linter. */
export function checkerOf(words: ShellWord[]): string | undefined {
  return Array.from({ length: LONGEST_CHECKER }, (_, index) => words.slice(0, index + 1).join(" ")).find((start) =>
    CHECKERS.has(start),
  );
}

/** `npm run test` is `npm test`. For Bun the two differ. */
export function withoutRun(words: ShellWord[]): ShellWord[] {
  return /^(npm|pnpm|yarn) run test$/.test(words.slice(0, 3).join(" ")) ? words.toSpliced(1, 1) : words;
}

/** Whether a rule for this checker lets a word follow. `text` is the command as it was written. */
export function isUsualArgument(checker: string, word: ShellWord, text: string): boolean {
  if (word === undefined) return hasOnlyPlainGlobs(text);
  const [, option, value = ""] = /^(?:(-[^=]*)=?)?(.*)$/s.exec(word) ?? [];
  const isUsual = option === undefined || (USUAL_OPTION.test(option) && !UNUSUAL.test(`${checker} ${option}`));
  return isUsual && !MORE_THAN_A_NAME.test(value);
}

/** All that the shell works out in it is file names that begin with a plain name, and so cannot be options. */
function hasOnlyPlainGlobs(text: string): boolean {
  return text.split(/\s+/).every((word) => !/[$`{(*?[~]/.test(word) || /^[\w.][\w./*?-]*$/.test(word));
}
