package com.intellij.terminal.frontend.toolwindow;

import java.util.List;
import java.util.Map;
import org.jetbrains.plugins.terminal.startup.TerminalProcessType;

public interface TerminalToolWindowTabBuilder {
  TerminalToolWindowTabBuilder workingDirectory(String directory);

  TerminalToolWindowTabBuilder shellCommand(List<String> command);

  TerminalToolWindowTabBuilder envVariables(Map<String, String> variables);

  TerminalToolWindowTabBuilder processType(TerminalProcessType type);

  TerminalToolWindowTabBuilder tabName(String name);

  TerminalToolWindowTab createTab();
}
