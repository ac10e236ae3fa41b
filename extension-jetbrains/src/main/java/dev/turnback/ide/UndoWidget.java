package dev.turnback.ide;

import com.intellij.openapi.project.Project;
import com.intellij.openapi.wm.StatusBar;
import com.intellij.openapi.wm.StatusBarWidget;
import com.intellij.openapi.wm.StatusBarWidgetFactory;
import com.intellij.util.Consumer;
import java.awt.Component;
import java.awt.event.MouseEvent;

/** Undo Last Run in the status bar. */
public final class UndoWidget implements StatusBarWidgetFactory {
  private static final String ID = "Turnback.UndoLastRun";

  @Override
  public String getId() {
    return ID;
  }

  @Override
  public String getDisplayName() {
    return "Turnback: Undo Last Run";
  }

  @Override
  public StatusBarWidget createWidget(Project project) {
    return new Widget(project);
  }

  private record Widget(Project project)
      implements StatusBarWidget, StatusBarWidget.TextPresentation {
    @Override
    public String ID() {
      return ID;
    }

    @Override
    public WidgetPresentation getPresentation() {
      return this;
    }

    @Override
    public void install(StatusBar bar) {}

    @Override
    public void dispose() {}

    @Override
    public String getText() {
      return "Undo Last Run";
    }

    @Override
    public float getAlignment() {
      return Component.LEFT_ALIGNMENT;
    }

    @Override
    public String getTooltipText() {
      return "Preview going back to before the newest run that changed files";
    }

    @Override
    public Consumer<MouseEvent> getClickConsumer() {
      var actions = TurnbackProject.of(project).actions;
      return event -> actions.workspace.run(() -> actions.run(actions.flow("undoLastRun")));
    }
  }
}
