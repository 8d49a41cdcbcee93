import * as vscode from "vscode";
import { plain } from "../../core/plain-text.ts";
import { modelOf } from "../../core/thread/controls.ts";
import type { AgentCatalog } from "../../host/agents/catalog.ts";
import { keepWaits } from "../../host/continuing/waits.ts";
import type { OpenSession } from "../../host/features.ts";
import { type DeriveParts, derive } from "../../host/work/derive.ts";
import { agentItems } from "../agents/pick-agent.ts";
import type { Chats } from "../chat/chats.ts";
import type { Intents } from "../chat/intents.ts";
import { pickItem } from "../quick-input.ts";
import { withRoom } from "../usage/room.ts";

interface Parts extends DeriveParts {
  context: vscode.ExtensionContext;
  intents: Intents;
  chats: Chats;
  catalog: AgentCatalog;
}

type Way = vscode.QuickPickItem & { go?(): Promise<void> };

export function registerContinuing(parts: Parts): void {
  const { context, intents, history, chats, catalog } = parts;
  const moveTo = async (session: OpenSession, agentId: string): Promise<void> =>
    chats.show(await derive(parts, session.id, { why: "continue", agentId }));

  async function pickWay(session: OpenSession): Promise<void> {
    session.features.continuing.checkCanMove();
    const family = catalog.familyOf(session.agentId);
    // The built-in agent has no model, and so cannot take work over.
    const others = await withRoom(
      history,
      agentItems(catalog, ({ id, entry, source }) => entry && id !== session.agentId && source !== "built-in"),
    );
    const agents = (isAccount: boolean): Way[] =>
      others
        .filter(({ id }) => (catalog.familyOf(id) === family) === isAccount)
        .map((item) => ({ ...item, go: () => moveTo(session, item.id) }));
    const groups = {
      "Another account": agents(true),
      "Another agent": agents(false),
      "Another model": otherModels(session),
    };
    const ways = Object.entries(groups).flatMap(([label, items]): Way[] =>
      items.length > 0 ? [{ label, kind: vscode.QuickPickItemKind.Separator }, ...items] : [],
    );
    const add = (label: string, command: string, ...args: unknown[]): Way => ({
      label: `$(add) ${label}`,
      async go() {
        const id = await vscode.commands.executeCommand<string | undefined>(command, ...args);
        if (id) await moveTo(session, id);
      },
    });
    ways.push({ label: "", kind: vscode.QuickPickItemKind.Separator });
    ways.push(add("Add Account…", "acpHost.addAccount", { agentId: family, open: false }));
    ways.push(add("Add Agent…", "acpHost.addAgent", { open: false }));
    await (await pickItem(ways, { title: "Continue With", placeHolder: "Choose who goes on with the work" }))?.go?.();
  }

  intents.handle({
    continueTurn({ how }, session) {
      const { continuing } = session.features;
      return {
        now: () => continuing.continueNow(),
        wait: () => continuing.wait(),
        compact: () => continuing.compactAndContinue(),
        newSession: () => moveTo(session, session.agentId),
        elsewhere: () => pickWay(session),
      }[how]();
    },
    cancelContinuing: (_, { features }) => features.continuing.dismiss(),
  });
  void keepWaits(history, context.workspaceState);
}

function otherModels(session: OpenSession): Way[] {
  const control = modelOf(session.thread.controls);
  if (!control) return [];
  return control.options
    .filter(({ value }) => value !== control.value)
    .map(({ name, value, description = "" }) => ({
      label: plain(name),
      description: plain(description),
      go: () => session.setControl(control.id, value).then(() => session.features.continuing.continueNow()),
    }));
}
