package dev.turnback.ide;

import dev.turnback.protocol.Launch;
import dev.turnback.workspace.Ide;

/** A service that is there only with the Terminal plugin. For the UI thread. */
public interface TerminalTabs {
  Ide.Tab open(Launch launch);
}
