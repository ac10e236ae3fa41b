// Loads one of the pages in webview/. Its HTML holds no recorded text, it can load only the
// extension's own files, and the browser refuses to let its script turn a string into markup.

import * as vscode from "vscode";
import type { Ready } from "./history/page-messages";
import { EXTENSION_FOLDER } from "./installation";
import { reportFailure } from "./messages";
import { server } from "./server/server";

export function loadPage<Message extends { kind: string }>(
  webview: vscode.Webview,
  name: "history" | "event",
  receive: (message: Message | Ready) => unknown,
): void {
  const root = vscode.Uri.joinPath(vscode.Uri.file(EXTENSION_FOLDER), "dist", "webview");
  const file = (suffix: string): string =>
    webview.asWebviewUri(vscode.Uri.joinPath(root, `${name}.${suffix}`)).toString();
  const own = ["script", "style", "font"].map((kind) => `${kind}-src ${webview.cspSource}`);
  const policy = ["default-src 'none'", ...own, "require-trusted-types-for 'script'"].join("; ");

  webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [root] };
  webview.html = `<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8">
        <meta http-equiv="Content-Security-Policy" content="${policy}">
        <link rel="stylesheet" href="${file("css")}">
      </head>
      <body><script src="${file("js")}"></script></body>
    </html>`;
  // The listener ends with the page.
  webview.onDidReceiveMessage(async (message: Message | Ready) => {
    try {
      if ("timeZone" in message) server.timeZone = message.timeZone;
      await receive(message);
    } catch (error) {
      void reportFailure(error);
    }
  });
}
