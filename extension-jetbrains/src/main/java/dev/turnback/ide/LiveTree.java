package dev.turnback.ide;

import com.intellij.ui.ColoredTreeCellRenderer;
import com.intellij.ui.PopupHandler;
import com.intellij.ui.ScrollPaneFactory;
import com.intellij.ui.TreeUIHelper;
import com.intellij.ui.treeStructure.Tree;
import com.intellij.util.ui.JBUI;
import com.intellij.util.ui.components.BorderLayoutPanel;
import dev.turnback.client.Coalesced;
import dev.turnback.client.Failure;
import dev.turnback.model.Look;
import dev.turnback.model.Node;
import dev.turnback.workspace.Workspace;
import java.awt.Component;
import java.awt.Rectangle;
import java.awt.event.KeyEvent;
import java.awt.event.MouseEvent;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import javax.swing.JComponent;
import javax.swing.JTextArea;
import javax.swing.JTree;
import javax.swing.KeyStroke;
import javax.swing.ToolTipManager;
import javax.swing.event.TreeExpansionEvent;
import javax.swing.event.TreeExpansionListener;
import javax.swing.tree.DefaultMutableTreeNode;
import javax.swing.tree.DefaultTreeModel;
import javax.swing.tree.TreePath;
import javax.swing.tree.TreeSelectionModel;

/**
 * A tree that follows the server while it shows.
 *
 * <p>A reload reads every open branch in the background, and then changes only the rows that
 * differ, so selection and scrolling stay.
 */
final class LiveTree {
  private static final long REST_MS = 150;

  /** {@code children} is null for a branch that was not read. */
  private record Branch(Node node, List<Branch> children) {}

  final BorderLayoutPanel component = JBUI.Panels.simplePanel();
  final Runnable reload;

  private final Workspace workspace;
  private final Supplier<List<Node>> roots;
  private final DefaultMutableTreeNode root = new DefaultMutableTreeNode();
  private final DefaultTreeModel model = new DefaultTreeModel(root);
  private final Tree tree = new Tree(model);
  private final JTextArea failure = Plain.paragraph("");
  private final Map<String, Boolean> expanded = new ConcurrentHashMap<>();
  private final Supplier<String> whenEmpty;
  private Runnable onUpdate = () -> {};
  private volatile boolean showing;

  /** The row to select once it has been read. */
  private volatile String wanted;

  private boolean applying;

  LiveTree(
      Workspace workspace, String name, Supplier<List<Node>> roots, Supplier<String> whenEmpty) {
    this.workspace = workspace;
    this.roots = roots;
    this.whenEmpty = whenEmpty;
    reload = new Coalesced(workspace::run, REST_MS, this::read);
    workspace.onChange(reload);
    workspace.onAgeing(reload);

    tree.getAccessibleContext().setAccessibleName(name);
    tree.setRootVisible(false);
    tree.setShowsRootHandles(true);
    tree.getEmptyText().setText("Loading…");
    tree.getSelectionModel().setSelectionMode(TreeSelectionModel.SINGLE_TREE_SELECTION);
    tree.setCellRenderer(
        new ColoredTreeCellRenderer() {
          @Override
          public void customizeCellRenderer(
              JTree in,
              Object value,
              boolean selected,
              boolean open,
              boolean leaf,
              int row,
              boolean focused) {
            var look = node(value).map(Node::look).orElse(null);
            if (look != null) {
              Rows.draw(this, look);
              setToolTipText(Plain.html(look.tooltip()));
            }
          }
        });
    ToolTipManager.sharedInstance().registerComponent(tree);
    TreeUIHelper.getInstance().installTreeSpeedSearch(tree);
    followTree();
    followInput();

    failure.setBorder(JBUI.Borders.empty(8));
    failure.setForeground(Rows.RED);
    failure.setVisible(false);
    component.addToTop(failure).addToCenter(ScrollPaneFactory.createScrollPane(tree, true));
  }

  JComponent focusable() {
    return tree;
  }

  Optional<Node> selected() {
    return node(tree.getLastSelectedPathComponent());
  }

  /** Calls {@code listener} on the UI thread after a reload, and when the selection changes. */
  void onUpdate(Runnable listener) {
    onUpdate = listener;
  }

  /** {@code locate} gives the ids down to a row, and may block. */
  void select(Supplier<List<String>> locate) {
    workspace.run(
        () -> {
          var ids = locate.get();
          if (!ids.isEmpty()) {
            ids.subList(0, ids.size() - 1).forEach(id -> expanded.put(id, true));
            wanted = ids.get(ids.size() - 1);
            reload.run();
          }
        });
  }

  private void followTree() {
    tree.addHierarchyListener(
        event -> {
          if (showing != tree.isShowing()) {
            showing = tree.isShowing();
            reload.run();
          }
        });
    tree.addTreeSelectionListener(
        event -> {
          if (!applying) {
            onUpdate.run();
          }
        });
    tree.addTreeExpansionListener(
        new TreeExpansionListener() {
          @Override
          public void treeExpanded(TreeExpansionEvent event) {
            remember(event.getPath(), true);
          }

          @Override
          public void treeCollapsed(TreeExpansionEvent event) {
            remember(event.getPath(), false);
          }
        });
  }

  private void remember(TreePath path, boolean isExpanded) {
    if (!applying) {
      node(path.getLastPathComponent()).ifPresent(node -> expanded.put(node.id(), isExpanded));
      reload.run();
    }
  }

  private void followInput() {
    tree.setToggleClickCount(0);
    tree.registerKeyboardAction(
        event -> open(), KeyStroke.getKeyStroke(KeyEvent.VK_ENTER, 0), JComponent.WHEN_FOCUSED);
    Input.onClick(tree, this::clicked);
    tree.addMouseListener(
        new PopupHandler() {
          @Override
          public void invokePopup(Component over, int x, int y) {
            var path = pathAt(y);
            if (path != null) {
              tree.setSelectionPath(path);
              selected().ifPresent(node -> workspace.run(() -> showMenu(node, x, y)));
            }
          }
        });
  }

  private void clicked(MouseEvent event) {
    var path = pathAt(event.getY());
    if (Input.isDoubleClick(event) && path != null && event.getX() >= tree.getPathBounds(path).x) {
      open();
    }
  }

  private void showMenu(Node node, int x, int y) {
    var commands = node.menu().get();
    Ui.draw(() -> Menus.show(workspace, commands, tree, x, y));
  }

  private TreePath pathAt(int y) {
    var path = tree.getClosestPathForLocation(0, y);
    var bounds = path == null ? null : tree.getPathBounds(path);
    return bounds != null && y < bounds.y + bounds.height ? path : null;
  }

  private void open() {
    var work = selected().map(Node::open);
    var path = tree.getSelectionPath();
    if (work.isPresent()) {
      workspace.run(work.get());
    } else if (tree.isExpanded(path)) {
      tree.collapsePath(path);
    } else {
      tree.expandPath(path);
    }
  }

  private void read() {
    if (!showing) {
      return;
    }
    try {
      workspace.checkConnected();
      var branches = read(roots);
      var empty = whenEmpty.get();
      Ui.draw(() -> show(branches, empty));
    } catch (Failure error) {
      Ui.draw(
          () -> {
            failure.setText(error.explanation());
            failure.setVisible(true);
            tree.getEmptyText().setText("");
          });
    }
  }

  private List<Branch> read(Supplier<List<Node>> nodes) {
    var branches = new ArrayList<Branch>();
    for (var node : nodes.get()) {
      var isOpen =
          node.children() != null
              && expanded.computeIfAbsent(node.id(), id -> node.startsExpanded());
      branches.add(new Branch(node, isOpen ? read(node.children()) : null));
    }
    return branches;
  }

  private void show(List<Branch> branches, String empty) {
    failure.setVisible(false);
    tree.getEmptyText().setText(empty);
    var selected = selected().map(Node::id).orElse(null);
    applying = true;
    try {
      merge(root, branches);
      var found = find(wanted);
      if (found.isPresent()) {
        wanted = null;
        tree.setSelectionPath(found.get());
        var bounds = tree.getPathBounds(found.get());
        tree.scrollRectToVisible(new Rectangle(0, bounds.y, 1, bounds.height));
      } else if (tree.isSelectionEmpty()) {
        // A row that moved was taken out and put in again.
        find(selected).ifPresent(tree::setSelectionPath);
      }
    } finally {
      applying = false;
    }
    onUpdate.run();
  }

  private void merge(DefaultMutableTreeNode parent, List<Branch> branches) {
    var ids = branches.stream().map(branch -> branch.node().id()).collect(Collectors.toSet());
    var known = new HashMap<String, DefaultMutableTreeNode>();
    for (var index = parent.getChildCount() - 1; index >= 0; index--) {
      var child = (DefaultMutableTreeNode) parent.getChildAt(index);
      var id = node(child).orElseThrow().id();
      if (ids.contains(id)) {
        known.put(id, child);
      } else {
        model.removeNodeFromParent(child);
      }
    }
    for (var index = 0; index < branches.size(); index++) {
      var node = branches.get(index).node();
      var child =
          known.containsKey(node.id()) ? known.remove(node.id()) : new DefaultMutableTreeNode(node);
      var before = node(child).orElseThrow().look();
      child.setUserObject(node);
      if (index >= parent.getChildCount() || parent.getChildAt(index) != child) {
        if (child.getParent() != null) {
          model.removeNodeFromParent(child);
        }
        model.insertNodeInto(child, parent, index);
      } else if (!before.equals(node.look())) {
        model.nodeChanged(child);
      }
    }
    if (parent == root || node(parent).map(node -> expanded.get(node.id())).orElse(false)) {
      tree.expandPath(new TreePath(parent.getPath()));
    }
    for (var index = 0; index < branches.size(); index++) {
      fill((DefaultMutableTreeNode) parent.getChildAt(index), branches.get(index));
    }
  }

  private void fill(DefaultMutableTreeNode row, Branch branch) {
    if (branch.node().children() == null) {
      merge(row, List.of());
    } else if (branch.children() != null) {
      // A branch that was closed while it was being read stays closed.
      if (expanded.get(branch.node().id())) {
        merge(row, branch.children());
      }
    } else if (row.getChildCount() == 0) {
      model.insertNodeInto(
          new DefaultMutableTreeNode(new Node("", Look.of("", "Loading…", null))), row, 0);
    }
  }

  private Optional<TreePath> find(String id) {
    return id == null
        ? Optional.empty()
        : IntStream.range(0, tree.getRowCount())
            .mapToObj(tree::getPathForRow)
            .filter(path -> node(path.getLastPathComponent()).orElseThrow().id().equals(id))
            .findFirst();
  }

  private static Optional<Node> node(Object value) {
    return value instanceof DefaultMutableTreeNode row && row.getUserObject() instanceof Node node
        ? Optional.of(node)
        : Optional.empty();
  }
}
