package dev.turnback.ide;

import com.intellij.openapi.project.Project;
import com.intellij.terminal.frontend.toolwindow.TerminalToolWindowTabsManager;
import dev.turnback.protocol.Launch;
import dev.turnback.workspace.Ide;
import org.jetbrains.plugins.terminal.startup.TerminalProcessType;

/** The only class that uses the Terminal plugin. */
public final class ToolWindowTerminal implements TerminalTabs {
  private final Project project;

  public ToolWindowTerminal(Project project) {
    this.project = project;
  }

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
        Ui.run(
            project,
            () -> {
              if (manager.getTabs().contains(tab)) {
                manager.closeTab(tab);
              }
            });
      }

      @Override
      public boolean type(String text) {
        return Ui.get(
            project,
            () -> {
              var isOpen = manager.getTabs().contains(tab);
              if (isOpen) {
                tab.getView().sendText(text);
              }
              return isOpen;
            });
      }
    };
  }
}
