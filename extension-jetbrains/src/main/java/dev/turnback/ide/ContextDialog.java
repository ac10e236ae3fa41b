package dev.turnback.ide;

import com.intellij.openapi.project.Project;
import com.intellij.openapi.ui.DialogWrapper;
import com.intellij.openapi.util.Disposer;
import dev.turnback.client.Coalesced;
import dev.turnback.flows.ContextDraft;
import dev.turnback.flows.Workspace;
import dev.turnback.protocol.ContextAction;
import java.awt.event.ActionEvent;
import javax.swing.AbstractAction;
import javax.swing.Action;
import javax.swing.JComponent;

/** A session's conversation, with a tick for each run and checkpoint. */
final class ContextDialog extends DialogWrapper {
  private final ChecklistPanel list;
  private ContextAction chosen = ContextAction.APPLY;
  private final Action newSession =
      new AbstractAction("New Session") {
        @Override
        public void actionPerformed(ActionEvent event) {
          chosen = ContextAction.NEW_SESSION;
          close(OK_EXIT_CODE);
        }
      };

  ContextDialog(Project project, Workspace workspace, ContextDraft draft) {
    super(project);
    list = new ChecklistPanel(draft, entry -> false, this::update, () -> {});
    Disposer.register(getDisposable(), list);
    var stopListening =
        workspace.onChange(
            new Coalesced(workspace::run, 500, () -> Ui.draw(() -> list.reload(draft::recount))));
    Disposer.register(getDisposable(), stopListening::run);
    setTitle("Edit Context");
    setOKButtonText("Apply");
    init();
    list.draw();
  }

  ContextAction chosen() {
    return chosen;
  }

  @Override
  protected JComponent createCenterPanel() {
    return list.component;
  }

  @Override
  protected Action[] createActions() {
    return new Action[] {getOKAction(), newSession, getCancelAction()};
  }

  @Override
  public JComponent getPreferredFocusedComponent() {
    return list.tree;
  }

  private void update(boolean acceptable) {
    setOKActionEnabled(acceptable);
    newSession.setEnabled(acceptable);
  }
}
