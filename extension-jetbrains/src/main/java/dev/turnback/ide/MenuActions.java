package dev.turnback.ide;

import com.intellij.openapi.actionSystem.ActionUpdateThread;
import com.intellij.openapi.actionSystem.AnActionEvent;
import com.intellij.openapi.actionSystem.CommonDataKeys;
import com.intellij.openapi.project.DumbAwareAction;
import dev.turnback.flows.Actions;

/** The actions that plugin.xml puts in the IDE's own menus. */
public final class MenuActions {
  private MenuActions() {}

  /** Runs a flow in the background. */
  abstract static class Flow extends DumbAwareAction {
    @Override
    public ActionUpdateThread getActionUpdateThread() {
      return ActionUpdateThread.BGT;
    }

    @Override
    public void update(AnActionEvent event) {
      event.getPresentation().setEnabled(event.getProject() != null);
    }

    @Override
    public void actionPerformed(AnActionEvent event) {
      var service = TurnbackProject.of(event.getProject());
      service.workspace.run(() -> run(service.actions));
    }

    abstract void run(Actions actions);
  }

  /** Acts on the file in an editor. */
  abstract static class OnFile extends DumbAwareAction {
    @Override
    public ActionUpdateThread getActionUpdateThread() {
      return ActionUpdateThread.BGT;
    }

    @Override
    public void update(AnActionEvent event) {
      var file = event.getData(CommonDataKeys.VIRTUAL_FILE);
      event
          .getPresentation()
          .setEnabledAndVisible(
              event.getProject() != null
                  && event.getData(CommonDataKeys.EDITOR) != null
                  && file != null
                  && file.isInLocalFileSystem());
    }

    static String path(AnActionEvent event) {
      return event.getData(CommonDataKeys.VIRTUAL_FILE).getPath();
    }
  }

  public static final class CreateCheckpoint extends Flow {
    @Override
    void run(Actions actions) {
      actions.recording.mark();
    }
  }

  public static final class Redo extends Flow {
    @Override
    void run(Actions actions) {
      actions.goingBack.redoNewest();
    }
  }

  public static final class StartRecording extends Flow {
    @Override
    void run(Actions actions) {
      actions.recording.start();
    }
  }

  public static final class StopRecording extends Flow {
    @Override
    void run(Actions actions) {
      actions.recording.stop();
    }
  }

  public static final class FreeSpace extends Flow {
    @Override
    void run(Actions actions) {
      actions.upkeep.freeSpace();
    }
  }

  public static final class ForgetFile extends OnFile {
    @Override
    public void actionPerformed(AnActionEvent event) {
      var service = TurnbackProject.of(event.getProject());
      var path = path(event);
      service.workspace.run(() -> service.actions.upkeep.forgetFile(path));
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
