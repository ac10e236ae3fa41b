package com.intellij.terminal.frontend.toolwindow;

import com.intellij.terminal.frontend.view.TerminalView;

public interface TerminalToolWindowTab {
  TerminalView getView();
}
