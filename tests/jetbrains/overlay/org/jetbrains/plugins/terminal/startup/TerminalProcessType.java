package org.jetbrains.plugins.terminal.startup;

public enum TerminalProcessType {
  SHELL,
  NON_SHELL
}
