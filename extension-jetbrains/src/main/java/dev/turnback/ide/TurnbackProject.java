package dev.turnback.ide;

import com.intellij.openapi.Disposable;
import com.intellij.openapi.project.Project;
import dev.turnback.views.AgentChanges;
import dev.turnback.workspace.Actions;
import dev.turnback.workspace.Workspace;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;

/** Puts one project's parts together, and ends them when it closes. */
public final class TurnbackProject implements Disposable {
  final Workspace workspace;
  final Actions actions;
  final DocumentWatcher documents;
  private final Marks marks;

  /** The tool window's, once it has been opened. Only for the UI thread. */
  Tabs tabs;

  private final AtomicBoolean started = new AtomicBoolean();

  public TurnbackProject(Project project) {
    var folder = Objects.requireNonNull(project.getBasePath());
    workspace = new Workspace(folder, new PlatformIde(project), () -> Program.command(project));
    actions = new Actions(workspace);
    documents = new DocumentWatcher(project, workspace.documents);
    marks = new Marks(project, new AgentChanges(actions));
  }

  /** Started, if it was not yet. */
  static TurnbackProject of(Project project) {
    var service = project.getService(TurnbackProject.class);
    if (service.started.compareAndSet(false, true)) {
      service.documents.start(service);
      service.marks.start(service);
      service.workspace.server.start();
    }
    return service;
  }

  @Override
  public void dispose() {
    workspace.close();
  }
}
