// Agents and other programs in terminal tabs of the editor area. A session has at most one tab.

import * as vscode from "vscode";
import { inert, inform } from "../messages";
import type { Launch } from "../protocol";

interface Options {
  /** It does more than resume a conversation, so a restarted VS Code must not run it again. */
  once?: boolean;
}

export class Terminals implements vscode.Disposable {
  private readonly tabs = new Map<string, vscode.Terminal>();
  private readonly listener = vscode.window.onDidCloseTerminal((closed) => {
    for (const [session, tab] of this.tabs) if (tab === closed) this.tabs.delete(session);
  });

  constructor(readonly program: () => string) {}

  /** The session whose tab was used last. */
  get activeSession(): string | undefined {
    return [...this.tabs].find(([, tab]) => tab === vscode.window.activeTerminal)?.[0];
  }

  /** Replaces the session's tab, if it has one. */
  launch(session: string, launch: Launch, { once = false }: Options = {}): void {
    this.tabs.get(session)?.dispose();
    this.tabs.set(session, this.open(launch, [], "comment-discussion", once));
  }

  /** A program that belongs to no session. With `stay`, its output is a result to be read. */
  run(launch: Launch, { stay = false } = {}): void {
    this.open(launch, stay ? ["--stay"] : [], "terminal", true);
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

  /** `turnback tab` keeps the tab open after a failure. No shell ever parses the launch. */
  private open(launch: Launch, flags: string[], icon: string, once: boolean): vscode.Terminal {
    const tab = vscode.window.createTerminal({
      name: inert(launch.title),
      shellPath: this.program(),
      shellArgs: ["tab", ...flags, "--", ...launch.argv],
      cwd: launch.cwd,
      env: launch.env,
      isTransient: once,
      location: vscode.TerminalLocation.Editor,
      iconPath: new vscode.ThemeIcon(icon),
    });
    tab.show();
    return tab;
  }
}
