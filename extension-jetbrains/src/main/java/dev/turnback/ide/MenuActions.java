package dev.turnback.ide;

import com.intellij.openapi.actionSystem.ActionManager;
import com.intellij.openapi.actionSystem.AnAction;
import com.intellij.openapi.actionSystem.AnActionEvent;
import com.intellij.openapi.actionSystem.CommonDataKeys;
import com.intellij.openapi.util.text.StringUtil;
import dev.turnback.views.AgentChanges;

/** The actions that plugin.xml puts in the IDE's own menus. */
public final class MenuActions {
  private MenuActions() {}

  /** The server's flow that an id names: {@code freeSpace} for {@code Turnback.FreeSpace}. */
  private static String flowOf(AnAction action) {
    var id = ActionManager.getInstance().getId(action);
    return StringUtil.decapitalize(id.replace("Turnback.", ""));
  }

  public static final class Flow extends Menus.BackgroundAction {
    @Override
    public void update(AnActionEvent event) {
      event.getPresentation().setEnabled(event.getProject() != null);
    }

    @Override
    public void actionPerformed(AnActionEvent event) {
      var service = TurnbackProject.of(event.getProject());
      var flow = service.actions.flow(flowOf(this));
      service.workspace.run(() -> service.actions.run(flow));
    }
  }

  /** Acts on the file in an editor. */
  abstract static class OnFile extends Menus.BackgroundAction {
    @Override
    public void update(AnActionEvent event) {
      var file = event.getData(CommonDataKeys.VIRTUAL_FILE);
      var isLocal = file != null && file.isInLocalFileSystem();
      var isInEditor = event.getProject() != null && event.getData(CommonDataKeys.EDITOR) != null;
      event.getPresentation().setEnabledAndVisible(isLocal && isInEditor);
    }

    static String path(AnActionEvent event) {
      return event.getData(CommonDataKeys.VIRTUAL_FILE).getPath();
    }
  }

  public static final class FileFlow extends OnFile {
    @Override
    public void actionPerformed(AnActionEvent event) {
      var service = TurnbackProject.of(event.getProject());
      var flow = service.actions.flow(flowOf(this)).withPath(path(event));
      service.workspace.run(() -> service.actions.run(flow));
    }
  }

  /** Acts where the caret is. */
  abstract static class AtCaret extends OnFile {
    abstract void act(AgentChanges changes, AgentChanges.Open file);

    @Override
    public void actionPerformed(AnActionEvent event) {
      var service = TurnbackProject.of(event.getProject());
      var changes = new AgentChanges(service.actions);
      Marks.fileIn(event.getData(CommonDataKeys.EDITOR))
          .ifPresent(file -> service.workspace.run(() -> act(changes, file)));
    }
  }

  public static final class HunkFlow extends AtCaret {
    @Override
    void act(AgentChanges changes, AgentChanges.Open file) {
      changes.atCaret(flowOf(this), file);
    }
  }

  public static final class NextHunk extends AtCaret {
    @Override
    void act(AgentChanges changes, AgentChanges.Open file) {
      changes.goToHunk(file, 1);
    }
  }

  public static final class PreviousHunk extends AtCaret {
    @Override
    void act(AgentChanges changes, AgentChanges.Open file) {
      changes.goToHunk(file, -1);
    }
  }

  public static final class ExplainLine extends OnFile {
    @Override
    public void actionPerformed(AnActionEvent event) {
      var service = TurnbackProject.of(event.getProject());
      var editor = event.getData(CommonDataKeys.EDITOR);
      var path = path(event);
      var text = editor.getDocument().getImmutableCharSequence();
      var line = editor.getDocument().getLineNumber(editor.getCaretModel().getOffset()) + 1;
      service.workspace.run(() -> service.actions.explainLine(path, text.toString(), line));
    }
  }

  public static final class FileHistory extends OnFile {
    @Override
    public void actionPerformed(AnActionEvent event) {
      var path = path(event);
      Tabs.open(event.getProject(), tabs -> tabs.showHistoryOf(path));
    }
  }
}
