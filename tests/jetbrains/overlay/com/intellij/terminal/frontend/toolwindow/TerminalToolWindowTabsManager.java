package com.intellij.terminal.frontend.toolwindow;

import com.intellij.openapi.project.Project;
import java.util.List;

public interface TerminalToolWindowTabsManager {
  static TerminalToolWindowTabsManager getInstance(Project project) {
    return project.getService(TerminalToolWindowTabsManager.class);
  }

  List<TerminalToolWindowTab> getTabs();

  TerminalToolWindowTabBuilder createTabBuilder();

  void closeTab(TerminalToolWindowTab tab);
}
