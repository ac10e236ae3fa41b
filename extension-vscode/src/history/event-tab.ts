// One event's detail, in an editor tab that the next event reuses. webview/event.ts draws it.

import * as vscode from "vscode";
import { coalesce } from "../coalesce";
import { inert, mention } from "../messages";
import type { HistoryEvent } from "../protocol";
import { explain } from "../server/failure";
import { server } from "../server/server";
import { showFileDiff } from "../tabs/diffs";
import { loadPage } from "../web-page";
import { shorten } from "../words";
import { offerEventActions, runEventAction } from "./event-actions";
import type { FromEvent, ToEvent } from "./page-messages";

/** A session's detail holds its whole transcript, so a busy agent must not reload it often. */
const REST_MS = 2000;
const TITLE_LENGTH = 32;

class EventTab {
  private panel?: vscode.WebviewPanel;
  private ready = false;
  /** The event to show is the last. Those before it are the way back. */
  private trail: { folder: string; event: string }[] = [];
  /** What the page has now, which is what its clicks are about. */
  private shown?: { folder: string; event: HistoryEvent };

  readonly reload = coalesce(REST_MS, () => this.read());

  show(folder: string, event: string, { preserveFocus }: { preserveFocus: boolean }): void {
    this.trail = [{ folder, event }];
    if (this.panel) this.panel.reveal(undefined, preserveFocus);
    else this.panel = this.open(preserveFocus);
    this.read();
  }

  private open(preserveFocus: boolean): vscode.WebviewPanel {
    const panel = vscode.window.createWebviewPanel(
      "turnback.event",
      "Event",
      { viewColumn: vscode.ViewColumn.Active, preserveFocus },
      { retainContextWhenHidden: true, enableFindWidget: true },
    );
    loadPage<FromEvent>(panel.webview, "event", (message) => this.receive(message));
    panel.onDidChangeViewState(this.reload);
    panel.onDidDispose(() => {
      this.panel = this.shown = undefined;
      this.ready = false;
    });
    return panel;
  }

  private async receive(message: FromEvent): Promise<void> {
    if (message.kind === "ready") {
      this.ready = true;
      return this.read();
    }
    if (!this.shown) return;
    const { folder, event } = this.shown;
    switch (message.kind) {
      case "act":
        await runEventAction(folder, message.action, event.lane.name);
        return this.read();
      case "offer":
        await offerEventActions(folder, event.label, message.actions, event.lane.name);
        return this.read();
      case "diff":
        return showFileDiff(folder, message.file, event.label);
      case "copy":
        await vscode.env.clipboard.writeText(message.text);
        return mention("Copied");
      case "open":
        this.trail.push({ folder, event: message.event });
        return this.read();
      case "back":
        if (this.trail.length > 1) this.trail.pop();
        return this.read();
    }
  }

  private readonly read = coalesce(0, async () => {
    const wanted = this.trail.at(-1);
    if (!wanted || !this.ready || !this.panel?.visible) return;
    try {
      const detail = await server.request("turnback/event", wanted);
      if (wanted !== this.trail.at(-1)) return;
      this.shown = { folder: wanted.folder, event: detail.event };
      this.draw(detail.event.label, { kind: "detail", detail, canGoBack: this.trail.length > 1 });
    } catch (error) {
      // It may have been forgotten, and must then leave the screen too.
      this.draw("Event", { kind: "failure", message: explain(error) });
    }
  });

  private draw(title: string, message: ToEvent): void {
    if (!this.panel) return;
    this.panel.title = inert(shorten(title, TITLE_LENGTH));
    void this.panel.webview.postMessage(message);
  }
}

export const eventTab = new EventTab();
