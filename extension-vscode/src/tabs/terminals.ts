// Agents and other programs in terminal tabs of the editor area.
//
// Tabs outlive a reload of the window, so the server keeps track of them. It closes a session's old
// tab, in whichever window that is.

import { randomUUID } from "node:crypto";
import { rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as vscode from "vscode";
import { program } from "../installation";
import { inert } from "../messages";
import type { Paste, TerminalTab } from "../protocol";
import { server } from "../server/server";
import { subscriptions } from "../subscriptions";

class Terminals {
  private readonly tabs = new Map<string, vscode.Terminal>();
  private readonly tickets: string[] = [];
  private readonly recognised = new vscode.EventEmitter<void>();
  /** A tab from before a reload is known again. */
  readonly onDidRecognise = this.recognised.event;

  constructor() {
    // Without a connection, the next one asks again.
    const recognise = (terminal: vscode.Terminal): unknown =>
      this.recognise(terminal).catch(() => undefined);
    subscriptions.push(
      { dispose: () => this.tickets.forEach((ticket) => rmSync(ticket, { force: true })) },
      server.onDidConnect(() => vscode.window.terminals.forEach(recognise)),
      vscode.window.onDidOpenTerminal(recognise),
      vscode.window.onDidCloseTerminal((closed) => {
        for (const [session, tab] of this.tabs) if (tab === closed) this.tabs.delete(session);
      }),
    );
  }

  /** The session whose tab was used last. */
  get activeSession(): string | undefined {
    return [...this.tabs].find(([, tab]) => tab === vscode.window.activeTerminal)?.[0];
  }

  /** `turnback tab` keeps the tab open after a failure. No shell ever parses the launch. */
  open({ launch, ownProgram, session, once, stay }: TerminalTab): void {
    const flags = [`--id=${randomUUID()}`];
    if (session) flags.push(`--of=${session}`);
    if (once) flags.push(this.once());
    if (stay) flags.push("--stay");
    if (session) this.tabs.get(session)?.dispose();
    const tab = vscode.window.createTerminal({
      name: inert(launch.title),
      shellPath: program(),
      shellArgs: ["tab", ...flags, "--", ...(ownProgram ? [program()] : []), ...launch.argv],
      cwd: launch.cwd,
      env: launch.env,
      // The Python extensions type `source …/activate` and Enter into every other new terminal.
      hideFromUser: true,
      location: vscode.TerminalLocation.Editor,
      iconPath: new vscode.ThemeIcon(session ? "comment-discussion" : "terminal"),
    });
    tab.show();
    if (session) this.tabs.set(session, tab);
  }

  /** Says whether the session has a tab to type in. */
  type({ session, keys }: Paste): boolean {
    const tab = this.tabs.get(session);
    tab?.sendText(keys, false);
    tab?.show();
    return tab !== undefined;
  }

  private async recognise(terminal: vscode.Terminal): Promise<void> {
    const pid = await terminal.processId;
    if ([...this.tabs.values()].includes(terminal)) return;
    const { tabs } = await server.request("turnback/tabs", {});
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
}

export const terminals = new Terminals();
