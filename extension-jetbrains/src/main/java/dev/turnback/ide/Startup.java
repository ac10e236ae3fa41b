package dev.turnback.ide;

import com.intellij.openapi.project.Project;
import com.intellij.openapi.startup.ProjectActivity;
import kotlin.Unit;
import kotlin.coroutines.Continuation;

/** Connects when a project opens, so that saves are reported without the tool window. */
public final class Startup implements ProjectActivity {
  @Override
  public Object execute(Project project, Continuation<? super Unit> continuation) {
    TurnbackProject.of(project);
    return Unit.INSTANCE;
  }
}
