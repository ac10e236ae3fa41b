// A checkpoint, a run or a whole session as a read-only tab of plain text.

import * as vscode from "vscode";
import { withProgress } from "../server/progress";
import type { Server } from "../server/server";
import { timeZone } from "../time-zone";
import { pointOf, type RowNode, rowOf } from "../timeline/nodes";

const SCHEME = "turnback-detail";

export class Details implements vscode.Disposable {
  /** The text of each open tab, by URI. */
  private readonly texts = new Map<string, string>();
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  private readonly registrations = vscode.Disposable.from(
    this.changed,
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      onDidChange: this.changed.event,
      provideTextDocumentContent: (uri) =>
        this.texts.get(uri.toString()) ?? "Open this again from the Turnback timeline.",
    }),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => this.texts.delete(uri.toString())),
  );

  constructor(private readonly server: Server) {}

  async show(node: RowNode, options: vscode.TextDocumentShowOptions): Promise<void> {
    const params = {
      folder: node.folder,
      session: node.session.id,
      checkpoint: node.kind === "session" ? undefined : pointOf(node).checkpoint,
      timeZone: timeZone(),
    };
    const { text } = await withProgress(
      { title: "Reading the transcript", cancellable: true },
      (how) => this.server.request("turnback/transcript", params, how),
    );
    // The suffix keeps a label such as "Edit notes.md" from choosing the language.
    const name = rowOf(node).label.replace(/[/\\]/g, "∕").slice(0, 48);
    const uri = vscode.Uri.from({ scheme: SCHEME, path: `/${name}.turnback`, query: node.id });
    this.texts.set(uri.toString(), text);
    this.changed.fire(uri);
    await vscode.window.showTextDocument(uri, options);
  }

  dispose(): void {
    this.registrations.dispose();
  }
}
