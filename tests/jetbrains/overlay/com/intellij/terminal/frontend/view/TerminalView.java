package com.intellij.terminal.frontend.view;

public interface TerminalView {
  void sendText(String text);
}
