package com.intellij.ide.trustedProjects;

import com.intellij.openapi.project.Project;

public final class TrustedProjects {
  private static volatile boolean trusted;

  public static boolean isProjectTrusted(Project project) {
    return trusted;
  }

  public static void setProjectTrusted(Project project, boolean isTrusted) {
    trusted = isTrusted;
  }
}
