package com.intellij.ide.impl;

import com.intellij.openapi.project.Project;
import com.intellij.openapi.project.ProjectManager;
import java.nio.file.Path;

public final class ProjectUtil {
  public static Project openOrImport(
      Path path, Project projectToClose, boolean forceOpenInNewFrame) {
    return ProjectManager.getInstance().createProject(null, path.toString());
  }
}
