// Opens a new session from a checkpoint: here, with another agent, or in a new lane.

import * as vscode from "vscode";
import { announceLane, askLaneName } from "../lanes/making";
import { ask, inform } from "../messages";
import type { ContinueParams } from "../protocol";
import { withProgress } from "../server/progress";
import type { Server } from "../server/server";
import type { Terminals } from "../tabs/terminals";
import type { Point, SessionNode } from "../timeline/nodes";
import { askHandover } from "./handover";
import { askReplay } from "./replay";

const COMPACT = "Compact First";

export class Continuing {
  constructor(
    private readonly server: Server,
    private readonly terminals: Terminals,
  ) {}

  here(point: Point): Promise<void> {
    return this.start(point, {});
  }

  async withAnotherAgent(point: Point, session: SessionNode): Promise<void> {
    await this.start(point, await askHandover(this.server, session));
  }

  async fork(point: Point): Promise<void> {
    await this.start(point, { lane: { name: await askLaneName("Fork From Here") } });
  }

  async replay(point: Point): Promise<void> {
    await this.start(point, await askReplay(this.server, point));
  }

  private async start(point: Point, choice: Partial<ContinueParams>): Promise<void> {
    const title = choice.lane ? "Making the lane" : "Writing the new session";
    const { session, launch, lane, compactFirst, notes } = await withProgress(
      { title, cancellable: false },
      () => this.server.request("turnback/continue", { before: false, ...point, ...choice }),
    );
    if (lane) announceLane(lane, notes);

    let chosen = launch;
    if (compactFirst) {
      const answer = await ask(
        "Resuming would read everything again",
        compactFirst.question,
        COMPACT,
        "Keep It Whole",
      );
      if (!answer) throw new vscode.CancellationError();
      if (answer === COMPACT) chosen = compactFirst.launch;
    }
    const once = chosen !== launch || lane !== null || choice.attach !== undefined;
    this.terminals.launch(session, chosen, { once });
    if (!lane && notes.length > 0) void inform(notes.join(" "));
  }
}
