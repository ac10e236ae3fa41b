// Agents in terminal tabs of the editor area, one tab for each session.

import * as vscode from "vscode";
import { inert, inform } from "../messages";
import type { Launch } from "../protocol";

export class Terminals implements vscode.Disposable {
  private readonly tabs = new Map<string, vscode.Terminal>();
  private readonly listener = vscode.window.onDidCloseTerminal((closed) => {
    for (const [session, tab] of this.tabs) if (tab === closed) this.tabs.delete(session);
  });

  /** Replaces the session's tab, if it has one. The agent is the tab's process: no shell runs. */
  launch(session: string, { title, argv, cwd, env }: Launch): void {
    this.tabs.get(session)?.dispose();
    const tab = vscode.window.createTerminal({
      name: inert(title),
      shellPath: argv[0],
      shellArgs: argv.slice(1),
      cwd,
      env,
      location: vscode.TerminalLocation.Editor,
      iconPath: new vscode.ThemeIcon("comment-discussion"),
    });
    this.tabs.set(session, tab);
    tab.show();
  }

  /** Puts `text` in the agent's input without sending it. */
  async offer(session: string, text: string): Promise<void> {
    const tab = this.tabs.get(session);
    if (!tab) {
      await vscode.env.clipboard.writeText(text);
      void inform("The session's tab is closed, so the prompt was copied to the clipboard.");
      return;
    }
    // As a bracketed paste, in which a line break is not Enter. A control character could end it.
    tab.sendText(`\x1b[200~${text.replace(/[^\P{Cc}\n\t]/gu, "")}\x1b[201~`, false);
    tab.show();
  }

  dispose(): void {
    this.listener.dispose();
  }
}
