// A checkpoint, a run or a whole session as a read-only tab of plain text.

import * as vscode from "vscode";
import { withProgress } from "../server/progress";
import { server } from "../server/server";
import type { RowNode } from "../timeline/nodes";

const SCHEME = "turnback-detail";

/** The text of each open tab, by URI. */
const texts = new Map<string, string>();
const changed = new vscode.EventEmitter<vscode.Uri>();

export function provideDetails(): vscode.Disposable {
  return vscode.Disposable.from(
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      onDidChange: changed.event,
      provideTextDocumentContent: (uri) =>
        texts.get(uri.toString()) ?? "Open this again from the Turnback timeline.",
    }),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => texts.delete(uri.toString())),
  );
}

export async function showDetails(
  node: RowNode,
  options: vscode.TextDocumentShowOptions,
): Promise<void> {
  const { text } = await withProgress("Reading the transcript", (how) =>
    server.request("turnback/transcript", { ...node.subject, session: node.session.id }, how),
  );
  // The suffix keeps a label such as "Edit notes.md" from choosing the language.
  const name = node.row.label.replace(/[/\\]/g, "∕").slice(0, 48);
  const uri = vscode.Uri.from({ scheme: SCHEME, path: `/${name}.turnback`, query: node.id });
  texts.set(uri.toString(), text);
  changed.fire(uri);
  await vscode.window.showTextDocument(uri, options);
}
