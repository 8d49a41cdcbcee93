import * as vscode from "vscode";
import { commandLine } from "../../core/command-line.ts";
import type { Task } from "../../host/editor-tools/workbench.ts";

/** Those of `tasks.json`, and those that extensions find, such as a package's scripts. */
export async function workspaceTasks(): Promise<Task[]> {
  const found = await vscode.tasks.fetchTasks();
  const [first] = vscode.workspace.workspaceFolders ?? [];
  return found.flatMap((task) => {
    const folder = typeof task.scope === "object" ? task.scope : first;
    if (!folder) return [];
    const name = ["Workspace", "User"].includes(task.source) ? task.name : `${task.source}: ${task.name}`;
    const run = runOf(task.execution);
    const dependsOn = dependenciesOf(name, folder);
    let obstacle: string | undefined;
    if (task.isBackground) obstacle = "it runs in the background and does not end";
    else if (!run && dependsOn.length === 0) obstacle = "an extension runs it, and it has no command";
    return { name, folder: folder.uri.fsPath, dependsOn, run, obstacle };
  });
}

/** The API's tasks do not have these. */
function dependenciesOf(name: string, folder: vscode.WorkspaceFolder): string[] {
  const written = vscode.workspace.getConfiguration("tasks", folder).get<unknown>("tasks");
  const { dependsOn = [] } = (Array.isArray(written) && written.find((task) => task?.label === name)) || {};
  return [dependsOn]
    .flat()
    .map((each) => (typeof each === "string" ? each : `${each?.type}: ${each?.script ?? each?.task}`));
}

function runOf(execution: vscode.Task["execution"]): Task["run"] {
  if (execution instanceof vscode.ProcessExecution) {
    const { process: command, args, options } = execution;
    return { command, args, cwd: options?.cwd, env: options?.env ?? {} };
  }
  if (!(execution instanceof vscode.ShellExecution)) return undefined;
  const { command = "", args = [], options } = execution;
  const line = execution.commandLine ?? [command, ...args].map((word) => quoted(word, args.length > 0)).join(" ");
  const place = { cwd: options?.cwd, env: options?.env ?? {} };
  if (!line) return undefined;
  const shell = options?.executable;
  return shell
    ? { command: shell, args: [...(options.shellArgs ?? ["-c"]), line], ...place }
    : { command: line, args: [], ...place };
}

/** As in the editor, a plain word is quoted only if it has a space, so that `&&` and `*` keep their meaning. */
function quoted(word: string | vscode.ShellQuotedString, hasArguments: boolean): string {
  const text = typeof word === "string" ? word : word.value;
  if (typeof word === "string" && (!hasArguments || !/\s/.test(text) || /^(["']).*\1$/.test(text))) return text;
  const isWeak = typeof word !== "string" && word.quoting === vscode.ShellQuoting.Weak;
  return isWeak || process.platform === "win32" ? `"${text}"` : commandLine([text]);
}
