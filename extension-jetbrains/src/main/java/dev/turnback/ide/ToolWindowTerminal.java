package dev.turnback.ide;

import com.intellij.openapi.project.Project;
import com.intellij.terminal.frontend.toolwindow.TerminalToolWindowTabsManager;
import dev.turnback.protocol.Launch;
import dev.turnback.workspace.Ide;
import org.jetbrains.plugins.terminal.startup.TerminalProcessType;

/** The only class that uses the Terminal plugin. */
public record ToolWindowTerminal(Project project) implements TerminalTabs {
  @Override
  public Ide.Tab open(Launch launch) {
    var manager = TerminalToolWindowTabsManager.getInstance(project);
    var tab =
        manager
            .createTabBuilder()
            .tabName(Plain.title(launch.title()))
            .workingDirectory(launch.cwd())
            .shellCommand(launch.argv())
            .envVariables(launch.env())
            // This gives it the environment of the person's shell, without starting one.
            .processType(TerminalProcessType.NON_SHELL)
            .createTab();
    return new Ide.Tab() {
      @Override
      public void close() {
        ifOpen(() -> manager.closeTab(tab));
      }

      @Override
      public boolean type(String text) {
        return ifOpen(() -> tab.getView().sendText(text));
      }

      private boolean ifOpen(Runnable work) {
        return Ui.get(
            project,
            () -> {
              var isOpen = manager.getTabs().contains(tab);
              if (isOpen) {
                work.run();
              }
              return isOpen;
            });
      }
    };
  }
}
