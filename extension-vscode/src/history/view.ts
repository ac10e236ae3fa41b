// The History view. This side holds the query and asks the server; webview/history.ts draws.
// Nothing is asked while the view is hidden.

import * as vscode from "vscode";
import { coalesce } from "../coalesce";
import { explain } from "../server/failure";
import { workspaceFolders } from "../server/folders";
import { server } from "../server/server";
import { subscriptions } from "../subscriptions";
import { loadPage } from "../web-page";
import { eventTab } from "./event-tab";
import { controls, isFiltered, narrow, type Offer, type Query } from "./filters";
import { type FromList, type ToList, WINDOW } from "./page-messages";

/** Between reloads that the person did not ask for. */
const REST_MS = 500;

class HistoryView implements vscode.WebviewViewProvider {
  private view?: vscode.WebviewView;
  private ready = false;
  private wantsFocus = false;

  private chosen?: Query;
  private queryNumber = 0;
  private offset = 0;
  private offer: Offer = { facets: [], groupings: [] };

  constructor() {
    subscriptions.push(
      vscode.window.registerWebviewViewProvider("turnback.history", this, {
        webviewOptions: { retainContextWhenHidden: true },
      }),
      server.onDidDisconnect((message) => this.post({ kind: "failure", message })),
    );
  }

  /** What the list shows. */
  get query(): Query | undefined {
    const folders = workspaceFolders().map(({ path }) => path);
    if (this.chosen && folders.includes(this.chosen.folder)) return this.chosen;
    this.chosen = folders[0] === undefined ? undefined : { folder: folders[0], filter: {} };
    this.restart();
    return this.chosen;
  }

  /** The same, if the person can see it. A filter that is out of sight must not shape an export. */
  get shownQuery(): Query | undefined {
    return this.view?.visible ? this.query : undefined;
  }

  readonly reload = coalesce(REST_MS, () => this.read());

  resolveWebviewView(view: vscode.WebviewView): void {
    this.view = view;
    loadPage<FromList>(view.webview, "history", (message) => this.receive(message));
    view.onDidChangeVisibility(this.read);
    view.onDidDispose(() => {
      this.view = undefined;
      this.ready = false;
    });
  }

  async focus(): Promise<void> {
    this.wantsFocus = !this.ready;
    await vscode.commands.executeCommand("turnback.history.focus");
    this.post({ kind: "focus" });
  }

  showOnly(session: string): void {
    if (this.query) this.change(narrow(this.query, { session: [session] }));
  }

  private async receive(message: FromList): Promise<void> {
    const { query } = this;
    if (message.kind === "ready") return this.begin();
    if (!query) return;
    switch (message.kind) {
      case "search":
        return this.change(narrow(query, { text: message.text || undefined }));
      case "clear":
        return this.change({ ...query, filter: {} });
      case "chip": {
        const control = controls(query, this.offer).find(({ id }) => id === message.id);
        if (!control) return;
        const changed = await control.change();
        // A search may have arrived while the question was open.
        return this.change(narrow(changed, { text: this.query?.filter.text }));
      }
      case "scroll":
        if (message.query === this.queryNumber) this.offset = message.offset;
        return this.read();
      case "open":
        return eventTab.show(query.folder, message.event, { preserveFocus: !message.focus });
    }
  }

  /** The page is new. It is also loaded again when the view is moved. */
  private begin(): void {
    this.ready = true;
    this.post({ kind: "text", text: this.query?.filter.text ?? "" });
    if (this.wantsFocus) this.post({ kind: "focus" });
    this.wantsFocus = false;
    this.restart();
    this.read();
  }

  private change(query: Query): void {
    this.chosen = query;
    this.restart();
    this.drawChips();
    this.read();
  }

  private restart(): void {
    this.queryNumber++;
    this.offset = 0;
  }

  private readonly read = coalesce(0, async () => {
    if (!this.ready || !this.view?.visible) return;
    const { query } = this;
    if (!query) return this.post({ kind: "failure", message: "Open a folder to see its history." });
    const { queryNumber, offset } = this;
    try {
      const params = { ...query, page: { offset, limit: WINDOW } };
      const history = await server.request("turnback/history", params);
      if (queryNumber !== this.queryNumber) return;
      this.offer = history;
      this.post({ kind: "listing", query: queryNumber, offset, history });
      if (history.pending > 0) this.reload();
    } catch (error) {
      this.post({ kind: "failure", message: explain(error) });
    }
    this.drawChips();
  });

  private drawChips(): void {
    const { query } = this;
    if (!query) return;
    // A message is JSON, so the controls' functions stay behind.
    this.post({ kind: "chips", chips: controls(query, this.offer), filtered: isFiltered(query) });
  }

  private post(message: ToList): void {
    if (this.ready) void this.view?.webview.postMessage(message);
  }
}

export const history = new HistoryView();
