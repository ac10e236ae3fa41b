// What the server's own program does in a terminal, because it needs the person's environment.

import { askLine } from "../questions";
import type { Terminals } from "../tabs/terminals";
import type { RowNode } from "../timeline/nodes";

export class Programs {
  private lastCommand = "";

  constructor(private readonly terminals: Terminals) {}

  /** The tab becomes the agent's once the compaction is done. */
  async compact({ folder, session }: RowNode): Promise<void> {
    await this.terminals.confirmRestart(session.id);
    const argv = [this.terminals.program(), "compact", session.id, "--resume"];
    const launch = { title: session.title, argv, cwd: folder, env: {} };
    this.terminals.launch(session.id, launch, { once: true });
  }

  async bisect({ folder, session }: RowNode): Promise<void> {
    this.lastCommand = await askLine({
      title: "Find the Step That Broke a Command",
      prompt: "A shell command that fails now. It runs in a scratch lane, not in your folder.",
      placeHolder: "npm test",
      value: this.lastCommand,
      validateInput: (text) => (text.trim() ? undefined : "Type a command."),
    });
    const flags = ["--session", session.id, "--shell"];
    const argv = [this.terminals.program(), "bisect", ...flags, "--", this.lastCommand];
    const launch = { title: `Bisect: ${this.lastCommand}`, argv, cwd: folder, env: {} };
    this.terminals.run(launch, { stay: true });
  }
}
