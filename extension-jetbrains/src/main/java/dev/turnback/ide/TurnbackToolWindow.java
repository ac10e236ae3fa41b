package dev.turnback.ide;

import com.intellij.openapi.project.DumbAware;
import com.intellij.openapi.project.Project;
import com.intellij.openapi.wm.ToolWindow;
import com.intellij.openapi.wm.ToolWindowFactory;

/** Fills the tool window when it is first opened. */
public final class TurnbackToolWindow implements ToolWindowFactory, DumbAware {
  @Override
  public void createToolWindowContent(Project project, ToolWindow window) {
    var service = TurnbackProject.of(project);
    service.tabs = new Tabs(service.actions, window.getContentManager());
  }
}
