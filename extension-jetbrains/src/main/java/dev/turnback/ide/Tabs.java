package dev.turnback.ide;

import com.intellij.icons.AllIcons;
import com.intellij.openapi.actionSystem.AnAction;
import com.intellij.openapi.project.Project;
import com.intellij.openapi.ui.SimpleToolWindowPanel;
import com.intellij.openapi.wm.ToolWindowManager;
import com.intellij.ui.content.Content;
import com.intellij.ui.content.ContentFactory;
import com.intellij.ui.content.ContentManager;
import dev.turnback.model.Point;
import dev.turnback.views.AgentChanges;
import dev.turnback.views.Lists;
import dev.turnback.workspace.Actions;
import java.util.Optional;
import java.util.function.Consumer;
import javax.swing.JComponent;

/** The tool window's tabs. */
final class Tabs {
  private final ContentManager manager;
  private final TimelinePanel timeline;
  private final HistoryPanel history;
  private final Content timelineTab;
  private final Content historyTab;

  Tabs(Actions actions, ContentManager manager) {
    var workspace = actions.workspace;
    this.manager = manager;
    timeline = new TimelinePanel(actions);
    history = new HistoryPanel(actions);
    var checkpoint =
        Menus.flow(actions, "Create Checkpoint", "createCheckpoint", AllIcons.General.Add);
    var redo = Menus.flow(actions, "Undo Last Rollback", "redo", AllIcons.Actions.Redo);
    var body = withToolbar(timeline.component, checkpoint, redo, Menus.refresh(actions));
    timelineTab = add("Timeline", body, timeline.tree);
    historyTab = add("History", history.component, history.tree);

    var changes = new AgentChanges(actions);
    add(
        "Agent Changes",
        new LiveTree(workspace, "Agent Changes", changes::rows, () -> "Nothing is left to review"),
        Menus.flow(actions, "Keep All", "keepAll", AllIcons.Actions.Checked));
    var lists = new Lists(workspace, actions);
    add(
        "Lanes",
        new LiveTree(workspace, "Lanes", lists::lanes, () -> "A lane is another working folder"),
        Menus.flow(actions, "New Lane", "createLane", AllIcons.General.Add));
    var noSteps = "No agent has changed a file since the last commit";
    add(
        "Steps",
        new LiveTree(workspace, "Steps", lists::steps, () -> noSteps),
        Menus.flow(actions, "Revert Last Commit", "undoCommit", AllIcons.Actions.Rollback));
    var status = new LiveTree(workspace, "Status", lists::status, () -> "Loading…");
    actions.recording.onChange(status.reload);
    add(
        "Status",
        status,
        Menus.refresh(actions),
        Menus.flow(actions, "Start Recording", "startRecording", AllIcons.Actions.Execute),
        Menus.flow(actions, "Stop Recording", "stopRecording", AllIcons.Actions.Suspend));
  }

  /** Shows the tool window, which makes its tabs if need be. */
  static void open(Project project, Consumer<Tabs> then) {
    var window = ToolWindowManager.getInstance(project).getToolWindow("Turnback");
    if (window != null) {
      window.activate(() -> Optional.ofNullable(TurnbackProject.of(project).tabs).ifPresent(then));
    }
  }

  void reveal(Point point) {
    manager.setSelectedContent(timelineTab);
    timeline.reveal(point);
  }

  void showHistoryOf(String path) {
    manager.setSelectedContent(historyTab);
    history.showFile(path);
  }

  private void add(String name, LiveTree tree, AnAction... actions) {
    add(name, withToolbar(tree.component, actions), tree);
  }

  private static JComponent withToolbar(JComponent body, AnAction... actions) {
    var panel = new SimpleToolWindowPanel(true, true);
    panel.setToolbar(Menus.toolbar(panel, actions));
    panel.setContent(body);
    return panel;
  }

  private Content add(String name, JComponent component, LiveTree tree) {
    var content = ContentFactory.getInstance().createContent(component, name, false);
    content.setCloseable(false);
    content.setPreferredFocusableComponent(tree.focusable());
    manager.addContent(content);
    return content;
  }
}
