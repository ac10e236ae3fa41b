package dev.turnback.ide;

import com.intellij.openapi.Disposable;
import com.intellij.openapi.util.Disposer;
import com.intellij.ui.CheckboxTree;
import com.intellij.ui.CheckboxTreeBase;
import com.intellij.ui.CheckedTreeNode;
import com.intellij.ui.components.JBScrollPane;
import com.intellij.util.ui.JBUI;
import com.intellij.util.ui.components.BorderLayoutPanel;
import dev.turnback.client.Coalesced;
import dev.turnback.client.Failure;
import dev.turnback.client.Threads;
import dev.turnback.model.Look;
import dev.turnback.model.Words;
import dev.turnback.protocol.ChecklistKind;
import dev.turnback.protocol.ChecklistRow;
import dev.turnback.workspace.OpenQuestion;
import dev.turnback.workspace.Workspace;
import java.awt.Dimension;
import java.awt.FlowLayout;
import java.awt.event.MouseEvent;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import javax.swing.Box;
import javax.swing.JButton;
import javax.swing.JPanel;
import javax.swing.JTextArea;
import javax.swing.JTree;
import javax.swing.ToolTipManager;
import javax.swing.tree.DefaultMutableTreeNode;
import javax.swing.tree.DefaultTreeModel;
import javax.swing.tree.TreePath;
import javax.swing.tree.TreeSelectionModel;

/** A question's checklist in a check-box tree. */
final class ChecklistPanel {
  private static final long RELOAD_REST_MS = 500;

  private record Entry(ChecklistRow row) {
    /** What typing in the tree searches. */
    @Override
    public String toString() {
      return Look.of(row).text();
    }
  }

  final BorderLayoutPanel component = JBUI.Panels.simplePanel(0, 8);
  final CheckboxTree tree;

  private final OpenQuestion open;
  private final Runnable onUpdate;
  private final boolean listsFiles;
  private final JTextArea message = Plain.paragraph("");
  private final JButton overwrite =
      Plain.button("Overwrite", () -> change(selected(), "overwrite"));
  private final CheckedTreeNode root = new CheckedTreeNode(null);
  private final DefaultTreeModel model;
  private final ExecutorService changes = Threads.serial("checklist");
  private List<String> layout;
  private int ticksPending;
  private String problem;

  ChecklistPanel(Workspace workspace, OpenQuestion open, Disposable lifetime, Runnable onUpdate) {
    this.open = open;
    this.onUpdate = onUpdate;
    listsFiles = open.question().checklist().kind() == ChecklistKind.FILES;
    var renderer =
        new CheckboxTree.CheckboxTreeCellRenderer() {
          @Override
          public void customizeRenderer(
              JTree in,
              Object value,
              boolean selected,
              boolean expanded,
              boolean leaf,
              int index,
              boolean focused) {
            if (row(value) != null) {
              var look = Look.of(row(value));
              Rows.draw(getTextRenderer(), look);
              setToolTipText(Plain.html(look.tooltip()));
            }
          }
        };
    // What follows from a tick is the server's to say.
    tree =
        new CheckboxTree(
            renderer, root, new CheckboxTreeBase.CheckPolicy(false, false, false, false)) {
          @Override
          protected void onNodeStateChanged(CheckedTreeNode node) {
            change(row(node).id(), node.isChecked() ? "tick" : "untick");
          }
        };
    model = (DefaultTreeModel) tree.getModel();
    tree.getSelectionModel().setSelectionMode(TreeSelectionModel.SINGLE_TREE_SELECTION);
    ToolTipManager.sharedInstance().registerComponent(tree);
    // A message that grew would move the boxes under the pointer.
    var above = new JBScrollPane(message);
    above.setBorder(JBUI.Borders.empty());
    above.setOpaque(false);
    above.getViewport().setOpaque(false);
    above.setPreferredSize(
        new Dimension(0, 4 * message.getFontMetrics(message.getFont()).getHeight()));
    component.addToTop(above).addToCenter(new JBScrollPane(tree));
    component.setPreferredSize(JBUI.size(680, 420));
    if (listsFiles) {
      offerFileActions();
    }
    Disposer.register(lifetime, changes::shutdownNow);
    if (open.question().checklist().live()) {
      // A reload is no pending tick, so it does not hold up a person who is about to accept.
      var reload =
          new Coalesced(workspace::run, RELOAD_REST_MS, () -> submit(open::reload, () -> {}));
      Disposer.register(lifetime, workspace.onChange(reload)::run);
    }
    draw();
  }

  /** Whether the boxes are the server's own. Until then, the question cannot be accepted. */
  boolean isSettled() {
    return ticksPending == 0;
  }

  private void offerFileActions() {
    tree.getEmptyText().setText("No file is affected");
    tree.addTreeSelectionListener(event -> offerOverwrite());
    Input.onClick(tree, this::clicked);
    overwrite.setToolTipText(
        "Write over the other edits in the selected conflict. Redo brings them back.");
    var buttons = new JPanel(new FlowLayout(FlowLayout.LEADING, 0, 0));
    buttons.add(Plain.button("Show Diff", () -> open.showDiffs(selected())));
    buttons.add(Box.createHorizontalStrut(JBUI.scale(6)));
    buttons.add(overwrite);
    component.addToBottom(buttons);
  }

  private void clicked(MouseEvent event) {
    var path = tree.getPathForLocation(event.getX(), event.getY());
    var row = path == null ? null : tree.getPathBounds(path);
    var isBesideBox = row != null && event.getX() >= row.x + row.height;
    if (Input.isDoubleClick(event) && isBesideBox) {
      open.showDiffs(selected());
    }
  }

  private void offerOverwrite() {
    overwrite.setEnabled(open.row(selected()).filter(ChecklistRow::overwritable).isPresent());
  }

  /** The id of the selected row, or an empty text. */
  private String selected() {
    var row = row(tree.getLastSelectedPathComponent());
    return row == null ? "" : row.id();
  }

  /** Sends a choice of the person's, after those before it. */
  private void change(String row, String choice) {
    problem = null;
    ticksPending++;
    onUpdate.run();
    submit(() -> open.change(row, choice), () -> ticksPending--);
  }

  private void submit(Runnable work, Runnable then) {
    CompletableFuture.runAsync(work, changes)
        .whenComplete((nothing, error) -> Ui.draw(() -> answered(error, then)));
  }

  private void answered(Throwable error, Runnable then) {
    if (error != null) {
      problem =
          error.getCause() instanceof Failure failure ? failure.explanation() : error.toString();
    }
    then.run();
    // An earlier answer would take back the ticks that were made since.
    if (isSettled()) {
      draw();
      onUpdate.run();
    }
  }

  private void draw() {
    var checklist = open.question().checklist();
    message.setText(Words.join("\n", problem, checklist.message()));
    var shape = OpenQuestion.rows(checklist).map(row -> row.id() + (row.ticked() != null)).toList();
    if (shape.equals(layout)) {
      update(root, checklist.rows());
    } else {
      rebuild(checklist.rows());
    }
    layout = shape;
    offerOverwrite();
  }

  private void update(DefaultMutableTreeNode parent, List<ChecklistRow> rows) {
    for (var index = 0; index < rows.size(); index++) {
      var row = rows.get(index);
      var node = (DefaultMutableTreeNode) parent.getChildAt(index);
      if (node instanceof CheckedTreeNode box) {
        box.setChecked(row.ticked());
      }
      if (!row.equals(row(node))) {
        node.setUserObject(new Entry(row));
        model.nodeChanged(node);
      }
      update(node, row.children());
    }
    tree.repaint();
  }

  private void rebuild(List<ChecklistRow> rows) {
    var selected = selected();
    var wasExpanded = new HashMap<String, Boolean>();
    for (var node : nodes()) {
      wasExpanded.put(row(node).id(), tree.isExpanded(new TreePath(node.getPath())));
    }
    root.removeAllChildren();
    rows.forEach(row -> root.add(node(row)));
    model.reload();
    for (var node : nodes()) {
      if (!node.isLeaf() && wasExpanded.getOrDefault(row(node).id(), listsFiles)) {
        tree.expandPath(new TreePath(node.getPath()));
      }
      if (row(node).id().equals(selected)) {
        tree.setSelectionPath(new TreePath(node.getPath()));
      }
    }
  }

  private List<DefaultMutableTreeNode> nodes() {
    return Collections.list(root.preorderEnumeration()).stream()
        .skip(1)
        .map(DefaultMutableTreeNode.class::cast)
        .toList();
  }

  private static DefaultMutableTreeNode node(ChecklistRow row) {
    var entry = new Entry(row);
    var box = new CheckedTreeNode(entry);
    box.setChecked(Boolean.TRUE.equals(row.ticked()));
    var node = row.ticked() == null ? new DefaultMutableTreeNode(entry) : box;
    row.children().forEach(child -> node.add(node(child)));
    return node;
  }

  /** Null for the root, and for no node. */
  private static ChecklistRow row(Object value) {
    return value instanceof DefaultMutableTreeNode node
            && node.getUserObject() instanceof Entry entry
        ? entry.row()
        : null;
  }
}
