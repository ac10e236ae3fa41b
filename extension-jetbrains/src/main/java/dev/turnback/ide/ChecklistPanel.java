package dev.turnback.ide;

import com.intellij.openapi.Disposable;
import com.intellij.ui.CheckboxTree;
import com.intellij.ui.CheckboxTreeBase;
import com.intellij.ui.CheckedTreeNode;
import com.intellij.ui.components.JBScrollPane;
import com.intellij.util.ui.JBUI;
import dev.turnback.client.Failure;
import dev.turnback.client.Threads;
import dev.turnback.model.Checklist;
import dev.turnback.model.Checklist.Entry;
import dev.turnback.model.Words;
import java.awt.BorderLayout;
import java.awt.Dimension;
import java.awt.event.MouseAdapter;
import java.awt.event.MouseEvent;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import javax.swing.JPanel;
import javax.swing.JTextArea;
import javax.swing.JTree;
import javax.swing.SwingUtilities;
import javax.swing.ToolTipManager;
import javax.swing.tree.DefaultMutableTreeNode;
import javax.swing.tree.DefaultTreeModel;
import javax.swing.tree.TreePath;
import javax.swing.tree.TreeSelectionModel;

/**
 * A checklist in a check-box tree. It can be accepted only while the boxes are the server's own.
 */
final class ChecklistPanel implements Disposable {
  final JPanel component = new JPanel(new BorderLayout(0, JBUI.scale(8)));
  final CheckboxTree tree;

  private final Checklist list;
  private final Consumer<Boolean> onAcceptable;
  private final Predicate<Entry> startsExpanded;
  private final JTextArea message = Plain.paragraph("");
  private final CheckedTreeNode root = new CheckedTreeNode(null);
  private final ExecutorService changes = Threads.serial("checklist");
  private List<String> layout;
  private int ticksPending;
  private String problem;

  ChecklistPanel(
      Checklist list,
      Predicate<Entry> startsExpanded,
      Consumer<Boolean> onAcceptable,
      Runnable onDoubleClick) {
    this.list = list;
    this.startsExpanded = startsExpanded;
    this.onAcceptable = onAcceptable;
    var renderer =
        new CheckboxTree.CheckboxTreeCellRenderer() {
          @Override
          public void customizeRenderer(
              JTree in,
              Object value,
              boolean selected,
              boolean expanded,
              boolean leaf,
              int row,
              boolean focused) {
            entry(value)
                .ifPresent(
                    entry -> {
                      Rows.draw(getTextRenderer(), entry.look());
                      setToolTipText(Plain.html(entry.look().tooltip()));
                    });
          }
        };
    // What follows from a tick is the server's to say.
    tree =
        new CheckboxTree(
            renderer, root, new CheckboxTreeBase.CheckPolicy(false, false, false, false)) {
          @Override
          protected void onNodeStateChanged(CheckedTreeNode node) {
            var ticked = node.isChecked();
            entry(node).ifPresent(entry -> change(() -> list.tick(entry.id(), ticked)));
          }
        };
    tree.getSelectionModel().setSelectionMode(TreeSelectionModel.SINGLE_TREE_SELECTION);
    tree.addMouseListener(
        new MouseAdapter() {
          @Override
          public void mouseClicked(MouseEvent event) {
            var path = tree.getPathForLocation(event.getX(), event.getY());
            var isOnBox =
                path == null
                    || event.getX() < tree.getPathBounds(path).x + tree.getPathBounds(path).height;
            if (event.getClickCount() == 2 && SwingUtilities.isLeftMouseButton(event) && !isOnBox) {
              onDoubleClick.run();
            }
          }
        });
    ToolTipManager.sharedInstance().registerComponent(tree);
    // A message that grew would move the boxes under the pointer.
    var above = new JBScrollPane(message);
    above.setBorder(JBUI.Borders.empty());
    above.setOpaque(false);
    above.getViewport().setOpaque(false);
    above.setPreferredSize(
        new Dimension(0, 4 * message.getFontMetrics(message.getFont()).getHeight()));
    component.add(above, BorderLayout.NORTH);
    component.add(new JBScrollPane(tree));
    component.setPreferredSize(JBUI.size(680, 420));
  }

  /** The id of the selected row, or an empty text. */
  String selected() {
    return entry(tree.getLastSelectedPathComponent()).map(Entry::id).orElse("");
  }

  /** Runs a choice of the person's, after those before it. */
  void change(Runnable choice) {
    problem = null;
    ticksPending++;
    onAcceptable.accept(false);
    submit(choice, () -> ticksPending--);
  }

  /** Reads the list again, without holding up a person who is about to accept it. */
  void reload(Runnable read) {
    submit(read, () -> {});
  }

  void draw() {
    var sheet = list.sheet();
    message.setText(Words.join("\n", problem, sheet.message()));
    var entries =
        sheet.entries().stream()
            .flatMap(top -> Stream.concat(Stream.of(top), top.children().stream()))
            .toList();
    var shape = entries.stream().map(entry -> entry.id() + (entry.ticked() != null)).toList();
    if (shape.equals(layout)) {
      update(root, sheet.entries());
    } else {
      rebuild(sheet.entries());
    }
    layout = shape;
    onAcceptable.accept(sheet.acceptable());
  }

  @Override
  public void dispose() {
    changes.shutdownNow();
  }

  private void submit(Runnable work, Runnable then) {
    CompletableFuture.runAsync(work, changes)
        .whenComplete(
            (nothing, error) ->
                Ui.draw(
                    () -> {
                      if (error != null) {
                        problem =
                            error.getCause() instanceof Failure failure
                                ? failure.explanation()
                                : error.toString();
                      }
                      then.run();
                      // An earlier answer would take back the ticks that were made since.
                      if (ticksPending == 0) {
                        draw();
                      }
                    }));
  }

  private void update(DefaultMutableTreeNode parent, List<Entry> entries) {
    for (var index = 0; index < entries.size(); index++) {
      var entry = entries.get(index);
      var node = (DefaultMutableTreeNode) parent.getChildAt(index);
      if (node instanceof CheckedTreeNode box) {
        box.setChecked(entry.ticked());
      }
      if (!entry.equals(node.getUserObject())) {
        node.setUserObject(entry);
        model().nodeChanged(node);
      }
      update(node, entry.children());
    }
    tree.repaint();
  }

  private void rebuild(List<Entry> entries) {
    var selected = selected();
    var wasExpanded = new HashMap<String, Boolean>();
    nodes()
        .forEach(
            node ->
                wasExpanded.put(
                    entry(node).orElseThrow().id(), tree.isExpanded(new TreePath(node.getPath()))));
    root.removeAllChildren();
    entries.forEach(entry -> root.add(node(entry)));
    model().reload();
    nodes()
        .forEach(
            node -> {
              var entry = entry(node).orElseThrow();
              if (!node.isLeaf()
                  && wasExpanded.getOrDefault(entry.id(), startsExpanded.test(entry))) {
                tree.expandPath(new TreePath(node.getPath()));
              }
              if (entry.id().equals(selected)) {
                tree.setSelectionPath(new TreePath(node.getPath()));
              }
            });
  }

  private Stream<DefaultMutableTreeNode> nodes() {
    return Collections.list(root.preorderEnumeration()).stream()
        .skip(1)
        .map(DefaultMutableTreeNode.class::cast);
  }

  private DefaultTreeModel model() {
    return (DefaultTreeModel) tree.getModel();
  }

  private static DefaultMutableTreeNode node(Entry entry) {
    var node =
        entry.ticked() == null ? new DefaultMutableTreeNode(entry) : new CheckedTreeNode(entry);
    if (node instanceof CheckedTreeNode box) {
      box.setChecked(entry.ticked());
    }
    entry.children().forEach(child -> node.add(node(child)));
    return node;
  }

  private static Optional<Entry> entry(Object value) {
    return value instanceof DefaultMutableTreeNode node
            && node.getUserObject() instanceof Entry entry
        ? Optional.of(entry)
        : Optional.empty();
  }
}
