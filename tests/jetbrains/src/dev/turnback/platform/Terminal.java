package dev.turnback.platform;

import static org.junit.Assert.assertTrue;

import com.intellij.terminal.frontend.toolwindow.TerminalToolWindowTab;
import com.intellij.terminal.frontend.toolwindow.TerminalToolWindowTabBuilder;
import com.intellij.terminal.frontend.toolwindow.TerminalToolWindowTabsManager;
import dev.turnback.protocol.Launch;
import java.awt.EventQueue;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jetbrains.plugins.terminal.startup.TerminalProcessType;

/** The Terminal plugin's tabs, each as the launch that it was built from. */
public final class Terminal implements TerminalToolWindowTabsManager {
  public final List<Launch> launches = new CopyOnWriteArrayList<>();
  public final List<String> typed = new CopyOnWriteArrayList<>();
  private final List<TerminalToolWindowTab> tabs = new ArrayList<>();

  @Override
  public List<TerminalToolWindowTab> getTabs() {
    return List.copyOf(tabs);
  }

  @Override
  public void closeTab(TerminalToolWindowTab tab) {
    tabs.remove(tab);
  }

  @Override
  public TerminalToolWindowTabBuilder createTabBuilder() {
    assertTrue(EventQueue.isDispatchThread());
    return new Builder(Launch.of(null, null, null, Map.of()));
  }

  private final class Builder implements TerminalToolWindowTabBuilder {
    private final Launch launch;

    Builder(Launch launch) {
      this.launch = launch;
    }

    @Override
    public Builder workingDirectory(String directory) {
      return new Builder(launch.withCwd(directory));
    }

    @Override
    public Builder shellCommand(List<String> command) {
      return new Builder(launch.withArgv(command));
    }

    @Override
    public Builder envVariables(Map<String, String> variables) {
      return new Builder(launch.withEnv(variables));
    }

    @Override
    public Builder processType(TerminalProcessType type) {
      return this;
    }

    @Override
    public Builder tabName(String name) {
      return new Builder(launch.withTitle(name));
    }

    @Override
    public TerminalToolWindowTab createTab() {
      TerminalToolWindowTab tab = () -> typed::add;
      tabs.add(tab);
      launches.add(launch);
      return tab;
    }
  }
}
