// Runs an action of an event, a blamed line or a file's version.

import { checkEnabled } from "../availability";
import { runFlow } from "../dialogs/dialogs";
import { inform } from "../messages";
import type { EventAction } from "../protocol";
import { choose } from "../questions";
import { reveal } from "../timeline/reveal";

/** `lane` is the name of the lane that an action on a lane is about. */
export async function runEventAction(
  folder: string,
  offered: EventAction,
  lane?: string,
): Promise<void> {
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
  if (kind === "reveal") return reveal(subject);
  await runFlow({ ...subject, flow: offered.request ? "request" : kind, label });
}

/** A menu's items are fixed, so the server's actions are offered in a list. */
export async function offerEventActions(
  folder: string,
  title: string,
  all: EventAction[],
  lane?: string,
): Promise<void> {
  if (all.length === 0) return void inform(`“${title}” has no actions.`);
  const choices = all.map((value) => {
    return { label: value.action.label, description: value.action.disabled ?? undefined, value };
  });
  await runEventAction(folder, await choose(title, "Choose an action", choices), lane);
}
