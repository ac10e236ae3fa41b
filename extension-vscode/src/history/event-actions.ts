// Runs an action of an event, a blamed line or a file's version, through the flows that the
// timeline and the lanes use.

import * as vscode from "vscode";
import { checkEnabled } from "../availability";
import { setUpLane } from "../lanes/making";
import { ask, inert, inform, warn } from "../messages";
import type { EventAction, MadeLane, Methods, PreparedRequest } from "../protocol";
import { askLine, choose } from "../questions";
import { withProgress } from "../server/progress";
import type { Server } from "../server/server";
import type { Terminals } from "../tabs/terminals";
import type { Actions, RowAction } from "../timeline/actions";
import type { Subject } from "../timeline/nodes";
import { reveal } from "../timeline/reveal";
import type { TimelineTree } from "../timeline/tree";
import { exportSession } from "./export";

export class EventActions {
  constructor(
    private readonly server: Server,
    private readonly actions: Actions,
    private readonly tree: TimelineTree,
    private readonly terminals: Terminals,
  ) {}

  /** `lane` is the name of the lane that an action on a lane is about. */
  async run(folder: string, offered: EventAction, lane?: string): Promise<unknown> {
    const { action, request, before } = offered;
    const { kind, label } = action;
    if (!checkEnabled(action)) return;
    const session = offered.session ?? undefined;
    const checkpoint = offered.checkpoint ?? undefined;
    const subject = { folder, session, checkpoint, before, lane: offered.lane ?? undefined };

    if (request) return this.send(folder, label, request);
    if (kind === "reveal") return this.reveal(subject);
    if (kind === "export" && session) return exportSession(this.server, folder, session);
    if (Object.hasOwn(this.actions.handlers, kind)) {
      return this.actions.handlers[kind as RowAction](subject);
    }
    const command = `turnback.${kind}`;
    if (lane && kind.endsWith("Lane") && (await vscode.commands.getCommands()).includes(command)) {
      return this.onLane(command, folder, lane);
    }
    void warn(`This version of the extension cannot do “${label}”. Update the extension.`);
  }

  /** A menu's items are fixed, so the server's actions are offered in a list. */
  async offer(folder: string, title: string, all: EventAction[], lane?: string): Promise<void> {
    if (all.length === 0) return void inform(`“${title}” has no actions.`);
    const choices = all.map((value) => {
      return { label: value.action.label, description: value.action.disabled ?? undefined, value };
    });
    await this.run(folder, await choose(title, "Choose an action", choices), lane);
  }

  reveal(subject: Subject): Promise<void> {
    return reveal(this.server, this.tree, subject);
  }

  private async onLane(command: string, folder: string, name: string): Promise<void> {
    const { lanes } = await this.server.request("turnback/lanes", { folder });
    const subject = lanes.find((lane) => lane.name === name);
    if (!subject) throw new Error(`There is no lane named ${name} now. See the Lanes view.`);
    await vscode.commands.executeCommand(command, { folder, subject });
  }

  private async send(folder: string, label: string, request: PreparedRequest): Promise<void> {
    const { confirm, input } = request;
    const verb = label.replace(/…$/, "");
    if (confirm !== null && !(await ask(`${verb}?`, confirm, verb))) return;
    const answer = input && {
      [input.field]: await askLine({
        title: verb,
        prompt: inert(input.prompt),
        value: input.value,
      }),
    };
    const method = request.method as keyof Methods;
    const params = { ...(request.params as object), ...answer, folder };
    const result: unknown = await withProgress({ title: inert(verb), cancellable: false }, () =>
      this.server.request(method, params),
    );
    // Only a client can run a new lane's set-up command.
    if (method === "turnback/newLane") return setUpLane(this.terminals, result as MadeLane);
    const message = (result as { message?: unknown } | null)?.message;
    if (typeof message === "string") void inform(message);
  }
}
