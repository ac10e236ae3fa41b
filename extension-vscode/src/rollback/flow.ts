// Going back, in any form: preview, confirmation, the write, and what follows it.
//
// Only a preview that the person has seen is ever applied.

import { ask, inform, reportFailure, warn } from "../messages";
import type { GoBack, Outcome, Preview } from "../protocol";
import { refusal } from "../server/failure";
import { withProgress } from "../server/progress";
import type { Server } from "../server/server";
import type { Terminals } from "../tabs/terminals";
import { sentence } from "../words";
import { describePreview, newRequest, type Plan, REDO } from "./plan";
import type { Review } from "./review";
import { saveWithConsent } from "./unsaved";

const STALE = "Files changed after the last preview, so nothing was written. This is the new one.";
const REVIEW = "Review Files…";
const EDIT_PROMPT = "Edit Undone Prompt";

export class RollbackFlow {
  constructor(
    private readonly server: Server,
    private readonly review: Review,
    private readonly terminals: Terminals,
  ) {}

  async start(first: GoBack): Promise<void> {
    this.review.cancel();
    let request = first;
    let newer: Preview | undefined;
    for (;;) {
      try {
        const preview = await this.previewSaved(request, newer);
        const plan = preview && (await this.confirm({ request, preview }, newer && STALE));
        if (!plan) return;
        request = plan.request;
        this.conclude(request, await this.apply(plan)).catch(reportFailure);
        return;
      } catch (error) {
        const refused = refusal(error);
        newer = (refused?.code === "stalePreview" && refused.preview) || undefined;
        if (refused?.code === "runActive") {
          const active = { folder: request.folder, session: refused.session ?? undefined };
          if (!(await this.endRun(active, (error as Error).message))) return;
        } else if (refused?.code !== "stalePreview" && refused?.code !== "unsavedBuffers") {
          throw error;
        }
      }
    }
  }

  /** Takes the person's word that the agent has stopped, and says whether they gave it. */
  async endRun(
    { folder, session }: { folder: string; session?: string },
    reason: string,
  ): Promise<boolean> {
    const detail =
      "Stop the agent or let it finish. If it has stopped and Turnback did not notice, say so here.";
    if (!(await ask(sentence(reason), detail, "The Agent Has Stopped"))) return false;
    await this.server.request("turnback/endRun", { folder, session });
    return true;
  }

  /** A preview in which no file has unsaved edits, unless the person would not save them. */
  private async previewSaved(request: GoBack, known?: Preview): Promise<Preview | undefined> {
    const preview =
      known ??
      (await withProgress({ title: "Making the preview", cancellable: true }, (how) =>
        this.server.request("turnback/preview", request, how),
      ));
    if (preview.unsaved.length === 0) return preview;
    return (await saveWithConsent(preview.unsaved)) ? this.previewSaved(request) : undefined;
  }

  private async confirm(plan: Plan, notice?: string): Promise<Plan | undefined> {
    const { preview } = plan;
    const { effective, verb } = preview;
    const buttons = [...(effective ? [verb] : []), ...(preview.files.length > 0 ? [REVIEW] : [])];
    // Enter must not accept a plan that leaves something behind.
    if (preview.partial) buttons.reverse();
    const detail = [notice, describePreview(preview)].filter(Boolean).join("\n\n");
    const answer = await ask(`${preview.title}${effective ? "?" : ""}`, detail, ...buttons);
    return answer === REVIEW ? this.review.confirm(plan) : answer ? plan : undefined;
  }

  private apply({ request, preview }: Plan): Promise<Outcome> {
    // The server finishes a write whatever the client does, so there is nothing to cancel.
    return withProgress({ title: "Writing the files", cancellable: false }, ({ onProgress }) =>
      this.server.request("turnback/apply", { request, preview: preview.id }, { onProgress }),
    );
  }

  private async conclude({ folder }: GoBack, outcome: Outcome): Promise<void> {
    const { session, launch, undonePrompt } = outcome;
    const checkpoint = outcome.checkpoint ?? undefined;
    if (launch) this.terminals.launch(session, launch);

    const buttons = [...(undonePrompt ? [EDIT_PROMPT] : []), ...(outcome.redoable ? [REDO] : [])];
    const answer = await (outcome.partial ? warn : inform)(outcome.notice, ...buttons);
    if (answer === REDO)
      await this.start(newRequest({ folder, session, checkpoint, form: "redo" }));
    else if (answer && undonePrompt) await this.terminals.offer(session, undonePrompt);
  }
}
