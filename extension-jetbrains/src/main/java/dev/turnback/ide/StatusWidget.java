package dev.turnback.ide;

import com.intellij.openapi.project.Project;
import com.intellij.openapi.wm.StatusBar;
import com.intellij.openapi.wm.StatusBarWidget;
import com.intellij.openapi.wm.StatusBarWidgetFactory;
import com.intellij.util.Consumer;
import dev.turnback.model.Words;
import dev.turnback.protocol.ContextMeter;
import dev.turnback.protocol.Session;
import dev.turnback.workspace.Recording;
import java.awt.Component;
import java.awt.event.MouseEvent;

/** Says in the status bar whether Turnback is recording, and how full the latest context is. */
public final class StatusWidget implements StatusBarWidgetFactory {
  private static final String ID = "Turnback";

  @Override
  public String getId() {
    return ID;
  }

  @Override
  public String getDisplayName() {
    return "Turnback";
  }

  @Override
  public StatusBarWidget createWidget(Project project) {
    return new Widget(project);
  }

  private static final class Widget implements StatusBarWidget, StatusBarWidget.TextPresentation {
    private final Project project;
    private final Recording recording;
    private Runnable stopListening = () -> {};

    Widget(Project project) {
      this.project = project;
      recording = TurnbackProject.of(project).actions.recording;
    }

    @Override
    public String ID() {
      return ID;
    }

    @Override
    public WidgetPresentation getPresentation() {
      return this;
    }

    @Override
    public void install(StatusBar bar) {
      stopListening = recording.onChange(() -> Ui.draw(() -> bar.updateWidget(ID)));
    }

    @Override
    public void dispose() {
      stopListening.run();
    }

    @Override
    public String getText() {
      return Words.join(
          " · ",
          "Turnback: " + recording.state(),
          recording.latest().map(Session::context).map(ContextMeter::label).orElse(null));
    }

    @Override
    public float getAlignment() {
      return Component.LEFT_ALIGNMENT;
    }

    @Override
    public String getTooltipText() {
      return Plain.html(recording.explanation());
    }

    @Override
    public Consumer<MouseEvent> getClickConsumer() {
      return event -> Ui.later(project, () -> Tabs.open(project, tabs -> {}));
    }
  }
}
