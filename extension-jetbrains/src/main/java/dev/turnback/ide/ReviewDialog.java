package dev.turnback.ide;

import com.intellij.openapi.project.Project;
import com.intellij.openapi.ui.DialogWrapper;
import com.intellij.openapi.util.Disposer;
import com.intellij.util.ui.JBUI;
import dev.turnback.flows.Review;
import java.awt.BorderLayout;
import java.awt.FlowLayout;
import javax.swing.Box;
import javax.swing.JButton;
import javax.swing.JComponent;
import javax.swing.JPanel;

/** A preview of going back, with a tick and a diff for each file. */
final class ReviewDialog extends DialogWrapper {
  private final Review review;
  private final ChecklistPanel list;
  private final JButton overwrite = Plain.button("Overwrite", this::overwrite);

  ReviewDialog(Project project, Review review) {
    super(project);
    this.review = review;
    list = new ChecklistPanel(review, entry -> true, this::update, this::showDiffs);
    Disposer.register(getDisposable(), list);
    list.tree.addTreeSelectionListener(event -> offerOverwrite());
    list.tree.getEmptyText().setText("No file is affected");
    setTitle(Plain.title(review.preview().title()));
    setOKButtonText(review.preview().verb());
    // Enter must not accept a plan that leaves something behind.
    if (review.preview().partial()) {
      getOKAction().putValue(DEFAULT_ACTION, null);
    }
    init();
    list.draw();
  }

  @Override
  protected JComponent createCenterPanel() {
    var buttons = new JPanel(new FlowLayout(FlowLayout.LEADING, 0, 0));
    buttons.add(Plain.button("Show Diff", this::showDiffs));
    buttons.add(Box.createHorizontalStrut(JBUI.scale(6)));
    buttons.add(overwrite);
    overwrite.setToolTipText(
        "Write over the other edits in the selected conflict. Redo brings them back.");
    list.component.add(buttons, BorderLayout.SOUTH);
    return list.component;
  }

  @Override
  public JComponent getPreferredFocusedComponent() {
    return list.tree;
  }

  private void update(boolean acceptable) {
    setOKActionEnabled(acceptable);
    offerOverwrite();
  }

  private void offerOverwrite() {
    overwrite.setEnabled(review.isConflict(list.selected()));
  }

  private void overwrite() {
    var path = list.selected();
    list.change(() -> review.overwrite(path));
  }

  private void showDiffs() {
    review.showDiffs(list.selected());
  }
}
