// A real editor that knows nothing of Turnback, in a terminal of its own.

import { Terminal } from "./terminal.mjs";
import { tool } from "./tools.mjs";
import { until } from "./until.mjs";

const VI = { insert: (line) => `ggO${line}`, save: "\x1b:w\r", quit: ":q\r" };
const NANO = { insert: (line) => `${line}\r`, save: "\x13", quit: "\x18" };

export const EDITORS = {
  vim: { argv: () => ["vim"], keys: VI },
  Neovim: { argv: () => [tool("nvim/bin/nvim")], keys: VI },
  nano: { argv: () => ["nano"], keys: NANO },
  // Its makers' default is to keep no lock file. Debian changes that.
  "nano without a lock file": { argv: () => ["nano", "--ignorercfiles"], keys: NANO },
};

export class TerminalEditor {
  static async open(sandbox, name, file) {
    const { argv, keys } = EDITORS[name];
    // Neovim may complain if it has to make the folder for its log.
    sandbox.folder("home/.local/state/nvim");
    const terminal = new Terminal(sandbox, { argv: [...argv(), file] });
    await terminal.shows(sandbox.project.read(file).split("\n")[0]);
    return Object.assign(new this(), { project: sandbox.project, terminal, keys, file });
  }

  /** Types a line above the first, and saves. */
  async addLine(line) {
    this.terminal.press(this.keys.insert(line));
    await this.terminal.shows(line);
    this.terminal.press(this.keys.save);
    const isSaved = () =>
      this.project.has(this.file) && this.project.read(this.file).startsWith(line);
    await until(`${this.file} to be saved`, isSaved);
  }

  async quit() {
    this.terminal.press(this.keys.quit);
    await this.terminal.ended();
  }
}
