// Runs an action of an event, a blamed line or a file's version.

import { checkEnabled } from "../availability";
import type { Dialogs } from "../dialogs/dialogs";
import { inform } from "../messages";
import type { EventAction } from "../protocol";
import { choose } from "../questions";
import type { Server } from "../server/server";
import type { Subject } from "../timeline/nodes";
import { reveal } from "../timeline/reveal";
import type { TimelineTree } from "../timeline/tree";

export class EventActions {
  constructor(
    private readonly server: Server,
    private readonly dialogs: Dialogs,
    private readonly tree: TimelineTree,
  ) {}

  /** `lane` is the name of the lane that an action on a lane is about. */
  async run(folder: string, offered: EventAction, lane?: string): Promise<void> {
    const { kind, label } = offered.action;
    if (!checkEnabled(offered.action)) return;
    const subject = {
      folder,
      session: offered.session ?? undefined,
      checkpoint: offered.checkpoint ?? undefined,
      before: offered.before,
      lane: kind === "revert" ? (offered.lane ?? undefined) : lane,
      request: offered.request ?? undefined,
    };
    if (kind === "reveal") return this.reveal(subject);
    await this.dialogs.run({ ...subject, flow: offered.request ? "request" : kind, label });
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
}
