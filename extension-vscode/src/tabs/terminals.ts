// Agents and other programs in terminal tabs of the editor area.
//
// Tabs outlive a reload of the window, so the server keeps track of them. It closes a session's old
// tab, in whichever window that is.

import { randomUUID } from "node:crypto";
import { rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as vscode from "vscode";
import { ask, inert, inform } from "../messages";
import type { Launch } from "../protocol";
import { answered } from "../questions";
import type { Server } from "../server/server";

interface Options {
  /** It does more than resume a conversation, so a restarted VS Code must not run it again. */
  once?: boolean;
}

export class Terminals implements vscode.Disposable {
  private readonly tabs = new Map<string, vscode.Terminal>();
  private readonly tickets: string[] = [];
  private readonly recognised = new vscode.EventEmitter<void>();
  /** A tab from before a reload is known again. */
  readonly onDidRecognise = this.recognised.event;
  private readonly listeners: vscode.Disposable[];

  constructor(
    private readonly server: Server,
    readonly program: () => string,
  ) {
    const recognise = (terminal: vscode.Terminal): void => {
      // Without a connection, the next one asks again.
      this.recognise(terminal).catch(() => undefined);
    };
    this.listeners = [
      this.recognised,
      server.onDidConnect(() => vscode.window.terminals.forEach(recognise)),
      vscode.window.onDidOpenTerminal(recognise),
      vscode.window.onDidCloseTerminal((closed) => {
        for (const [session, tab] of this.tabs) if (tab === closed) this.tabs.delete(session);
      }),
    ];
  }

  /** The session whose tab was used last. */
  get activeSession(): string | undefined {
    return [...this.tabs].find(([, tab]) => tab === vscode.window.activeTerminal)?.[0];
  }

  /** For an action that has no preview to say this. Cancelling ends the command. */
  async confirmRestart(session: string): Promise<void> {
    const { tabs, restartWarning } = await this.server.request("turnback/tabs", {});
    if (!tabs.some((tab) => tab.session === session)) return;
    answered(await ask("Restart the session's tab?", restartWarning, "Restart"));
  }

  /** Replaces the session's tab, if it has one. */
  launch(session: string, launch: Launch, { once = false }: Options = {}): void {
    this.tabs.get(session)?.dispose();
    const flags = [`--of=${session}`, ...(once ? [this.once()] : [])];
    this.tabs.set(session, this.open(launch, flags, "comment-discussion"));
  }

  /** A program that belongs to no session. With `stay`, its output is a result to be read. */
  run(launch: Launch, { stay = false } = {}): void {
    this.open(launch, [this.once(), ...(stay ? ["--stay"] : [])], "terminal");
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
    for (const ticket of this.tickets) rmSync(ticket, { force: true });
    vscode.Disposable.from(...this.listeners).dispose();
  }

  private async recognise(terminal: vscode.Terminal): Promise<void> {
    const pid = await terminal.processId;
    if ([...this.tabs.values()].includes(terminal)) return;
    const { tabs } = await this.server.request("turnback/tabs", {});
    const session = tabs.find((tab) => tab.pid === pid)?.session;
    if (session === undefined || this.tabs.has(session) || terminal.exitStatus) return;
    this.tabs.set(session, terminal);
    this.recognised.fire();
  }

  /** A transient terminal would not be run again either, but a mere reload would end its agent. */
  private once(): string {
    const ticket = join(tmpdir(), `turnback-${randomUUID()}.ticket`);
    writeFileSync(ticket, "", { flag: "wx" });
    this.tickets.push(ticket);
    return `--once=${ticket}`;
  }

  /** `turnback tab` keeps the tab open after a failure. No shell ever parses the launch. */
  private open(launch: Launch, flags: string[], icon: string): vscode.Terminal {
    const tab = vscode.window.createTerminal({
      name: inert(launch.title),
      shellPath: this.program(),
      shellArgs: ["tab", `--id=${randomUUID()}`, ...flags, "--", ...launch.argv],
      cwd: launch.cwd,
      env: launch.env,
      // The Python extensions type `source …/activate` and Enter into every other new terminal.
      hideFromUser: true,
      location: vscode.TerminalLocation.Editor,
      iconPath: new vscode.ThemeIcon(icon),
    });
    tab.show();
    return tab;
  }
}
