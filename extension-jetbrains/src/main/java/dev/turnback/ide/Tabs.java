package dev.turnback.ide;

import com.intellij.icons.AllIcons;
import com.intellij.openapi.actionSystem.AnAction;
import com.intellij.openapi.project.Project;
import com.intellij.openapi.ui.SimpleToolWindowPanel;
import com.intellij.openapi.wm.ToolWindowManager;
import com.intellij.ui.content.Content;
import com.intellij.ui.content.ContentFactory;
import com.intellij.ui.content.ContentManager;
import dev.turnback.model.Command;
import dev.turnback.model.Point;
import dev.turnback.views.Lists;
import dev.turnback.workspace.Actions;
import dev.turnback.workspace.Workspace;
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

  Tabs(Workspace workspace, Actions actions, ContentManager manager) {
    this.manager = manager;
    timeline = new TimelinePanel(workspace, actions);
    history = new HistoryPanel(workspace, actions);
    timelineTab = add("Timeline", timeline.component, timeline.tree);
    historyTab = add("History", history.component, history.tree);

    var lists = new Lists(workspace, actions);
    var refresh = new Command("Refresh", actions.recording::refresh);
    add(
        "Lanes",
        new LiveTree(workspace, "Lanes", lists::lanes, () -> "A lane is another working folder"),
        Menus.action(
            workspace,
            actions.command("New Lane", actions.flow("createLane")),
            AllIcons.General.Add));
    add(
        "Steps",
        new LiveTree(
            workspace,
            "Steps",
            lists::steps,
            () -> "No agent has changed a file since the last commit"),
        Menus.action(
            workspace,
            actions.command("Undo Last Commit", actions.flow("undoCommit")),
            AllIcons.Actions.Rollback));
    var status = new LiveTree(workspace, "Status", lists::status, () -> "Loading…");
    actions.recording.onChange(status.reload);
    add(
        "Status",
        status,
        Menus.action(workspace, refresh, AllIcons.Actions.Refresh),
        Menus.action(
            workspace,
            actions.command("Start Recording", actions.flow("startRecording")),
            AllIcons.Actions.Execute),
        Menus.action(
            workspace,
            actions.command("Stop Recording", actions.flow("stopRecording")),
            AllIcons.Actions.Suspend));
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
    var panel = new SimpleToolWindowPanel(true, true);
    panel.setToolbar(Menus.toolbar(panel, actions));
    panel.setContent(tree.component);
    add(name, panel, tree);
  }

  private Content add(String name, JComponent component, LiveTree tree) {
    var content = ContentFactory.getInstance().createContent(component, name, false);
    content.setCloseable(false);
    content.setPreferredFocusableComponent(tree.focusable());
    manager.addContent(content);
    return content;
  }
}
