package dev.turnback.ide;

import dev.turnback.flows.Ide;
import dev.turnback.protocol.Launch;

/** A service that is there only with the Terminal plugin. For the UI thread. */
public interface TerminalTabs {
  Ide.Tab open(Launch launch);
}
