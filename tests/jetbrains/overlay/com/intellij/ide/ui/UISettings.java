package com.intellij.ide.ui;

import java.awt.Graphics;
import java.awt.Graphics2D;
import java.awt.RenderingHints;
import javax.swing.JComponent;

/** The real one is Kotlin. Painting needs these members. */
public class UISettings {
  public static UISettings getInstance() {
    return new UISettings();
  }

  public static UISettings getShadowInstance() {
    return getInstance();
  }

  public static UISettings getInstanceOrNull() {
    return null;
  }

  public static float getDefFontSize() {
    return 12;
  }

  public boolean getCycleScrolling() {
    return true;
  }

  public boolean getSmoothScrolling() {
    return false;
  }

  public boolean getAllowMergeButtons() {
    return true;
  }

  public boolean getDisableMnemonicsInControls() {
    return false;
  }

  public static void setupComponentAntialiasing(JComponent component) {}

  public static void setupAntialiasing(Graphics graphics) {
    ((Graphics2D) graphics)
        .setRenderingHint(
            RenderingHints.KEY_TEXT_ANTIALIASING, RenderingHints.VALUE_TEXT_ANTIALIAS_ON);
  }
}
