package dev.turnback.platform;

import static dev.turnback.support.Until.until;

import com.intellij.ui.CheckboxTreeBase;
import com.intellij.ui.CheckedTreeNode;
import com.intellij.ui.SimpleColoredComponent;
import dev.turnback.support.Sandbox;
import java.awt.AWTEvent;
import java.awt.Component;
import java.awt.Container;
import java.awt.EventQueue;
import java.awt.Rectangle;
import java.awt.Robot;
import java.awt.Toolkit;
import java.awt.Window;
import java.awt.event.InputEvent;
import java.awt.event.MouseEvent;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.imageio.ImageIO;
import javax.swing.AbstractButton;
import javax.swing.CellRendererPane;
import javax.swing.JComponent;
import javax.swing.JLabel;
import javax.swing.JTree;
import javax.swing.RootPaneContainer;
import javax.swing.ToolTipManager;

/** The real mouse and keyboard of the test's display. Nothing here waits for a fixed time. */
public final class Screen {
  private static final Robot ROBOT = Sandbox.io(Robot::new);
  private static final AtomicInteger RELEASES = new AtomicInteger();
  private static final AtomicInteger NUDGE = new AtomicInteger();
  private static volatile MouseEvent lastMove;

  static {
    ToolTipManager.sharedInstance().setEnabled(false);
    Toolkit.getDefaultToolkit()
        .addAWTEventListener(
            event -> {
              if (event.getID() == MouseEvent.MOUSE_RELEASED) {
                RELEASES.incrementAndGet();
              } else if (event.getID() == MouseEvent.MOUSE_MOVED) {
                lastMove = (MouseEvent) event;
              }
            },
            AWTEvent.MOUSE_EVENT_MASK | AWTEvent.MOUSE_MOTION_EVENT_MASK);
  }

  private record Spot(Component component, int x, int y) {}

  private Screen() {}

  public static <T> T onUi(Supplier<T> work) {
    var task = new FutureTask<>(work::get);
    EventQueue.invokeLater(task);
    return Sandbox.io(task::get);
  }

  public static void doOnUi(Runnable work) {
    onUi(
        () -> {
          work.run();
          return null;
        });
  }

  /** Every showing component, those of the newest window first. For the UI thread. */
  public static <T> Stream<T> showing(Class<T> type) {
    var windows = new ArrayList<>(List.of(Window.getWindows()));
    Collections.reverse(windows);
    return windows.stream().flatMap(Screen::family).filter(type::isInstance).map(type::cast);
  }

  public static <T> T find(String what, Class<T> type, Predicate<T> fits) {
    return until(what, () -> onUi(() -> showing(type).filter(fits).findFirst().orElse(null)));
  }

  public static <T extends Component> T named(String name, Class<T> type) {
    return find(name, type, it -> name.equals(it.getAccessibleContext().getAccessibleName()));
  }

  /**
   * Waits for a label, a text area or a link that holds {@code part}, and returns all of its text.
   */
  public static String text(String part) {
    return until(
        part,
        () ->
            onUi(
                () ->
                    showing(JComponent.class)
                        .map(Screen::textOf)
                        .filter(text -> text.contains(part))
                        .findFirst()
                        .orElse(null)));
  }

  /** Waits for a row of the uppermost tree, and returns what is drawn in it. */
  public static String row(String part) {
    return until(
        "a row with " + part,
        () ->
            onUi(() -> rows().stream().filter(row -> row.contains(part)).findFirst().orElse(null)));
  }

  /** For the UI thread. */
  public static List<String> rows() {
    return showing(JTree.class)
        .limit(1)
        .flatMap(tree -> IntStream.range(0, tree.getRowCount()).mapToObj(row -> drawn(tree, row)))
        .toList();
  }

  /** A button or a menu item, once it is enabled. */
  public static void press(String label) {
    click(
        label,
        () ->
            showing(AbstractButton.class)
                .filter(it -> label.equals(it.getText()) && it.isEnabled())
                .findFirst()
                .map(Screen::middle),
        InputEvent.BUTTON1_DOWN_MASK,
        1);
  }

  public static void pressLink(String part) {
    click(
        part,
        () ->
            showing(SimpleColoredComponent.class)
                .filter(
                    it ->
                        !(it.getParent() instanceof CellRendererPane) && textOf(it).contains(part))
                .findFirst()
                .map(Screen::middle),
        InputEvent.BUTTON1_DOWN_MASK,
        1);
  }

  public static void clickAt(Component component, int x, int y) {
    click(
        "a component",
        () -> Optional.of(new Spot(component, x, y)),
        InputEvent.BUTTON1_DOWN_MASK,
        1);
  }

  public static void clickRow(String part) {
    click(part, () -> inRow(part, 60), InputEvent.BUTTON1_DOWN_MASK, 1);
  }

  public static void doubleClickRow(String part) {
    click(part, () -> inRow(part, 70), InputEvent.BUTTON1_DOWN_MASK, 2);
  }

  public static void tickRow(String part) {
    click(part, () -> inRow(part, 9), InputEvent.BUTTON1_DOWN_MASK, 1);
  }

  /** A call's row is there before its files are, and has no handle until then. */
  public static void expandRow(String part) {
    click(
        part,
        () -> inRow(part, -11).filter(Screen::isBesideBranch),
        InputEvent.BUTTON1_DOWN_MASK,
        1);
  }

  public static void rightClickRow(String part) {
    click(part, () -> inRow(part, 50), InputEvent.BUTTON3_DOWN_MASK, 1);
  }

  public static void choose(String row, String item) {
    rightClickRow(row);
    press(item);
  }

  public static void key(Component in, int code) {
    until(
        "the focus",
        () ->
            onUi(
                () -> {
                  in.requestFocus();
                  return in.isFocusOwner();
                }));
    ROBOT.keyPress(code);
    ROBOT.keyRelease(code);
  }

  /** Goes to .tools/screenshots. */
  public static void shoot(String name) {
    var bounds =
        onUi(
            () ->
                showing(Window.class)
                    .map(
                        window -> {
                          ((RootPaneContainer) window).getRootPane().validate();
                          ((RootPaneContainer) window)
                              .getRootPane()
                              .paintImmediately(0, 0, window.getWidth(), window.getHeight());
                          return window.getBounds();
                        })
                    .reduce(Rectangle::union)
                    .orElse(new Rectangle(1, 1)));
    Toolkit.getDefaultToolkit().sync();
    var file =
        Sandbox.io(() -> Files.createDirectories(Sandbox.TOOLS.resolve("screenshots")))
            .resolve("jetbrains-" + name + ".png");
    Sandbox.io(() -> ImageIO.write(ROBOT.createScreenCapture(bounds), "png", file.toFile()));
  }

  /**
   * Presses only once the component itself has seen the pointer at the spot, which has stayed put.
   */
  private static void click(String what, Supplier<Optional<Spot>> find, int button, int times) {
    until(what + " under the pointer", () -> onUi(() -> find.get().filter(Screen::isPointedAt)));
    var expected = RELEASES.get() + times;
    for (var count = 0; count < times; count++) {
      ROBOT.mousePress(button);
      ROBOT.mouseRelease(button);
    }
    until("the click on " + what, () -> onUi(() -> RELEASES.get() >= expected));
  }

  private static boolean isPointedAt(Spot spot) {
    var move = lastMove;
    if (move != null
        && move.getComponent() == spot.component()
        && Math.abs(move.getX() - spot.x()) <= 1
        && move.getY() == spot.y()) {
      lastMove = null;
      return true;
    }
    ((JComponent) spot.component()).scrollRectToVisible(new Rectangle(spot.x(), spot.y(), 2, 1));
    var origin = spot.component().getLocationOnScreen();
    ROBOT.mouseMove(origin.x + spot.x() + NUDGE.incrementAndGet() % 2, origin.y + spot.y());
    return false;
  }

  private static Optional<Spot> inRow(String part, int offset) {
    return showing(JTree.class)
        .findFirst()
        .flatMap(
            tree ->
                IntStream.range(0, tree.getRowCount())
                    .filter(row -> drawn(tree, row).contains(part))
                    .mapToObj(tree::getRowBounds)
                    .map(bounds -> new Spot(tree, bounds.x + offset, (int) bounds.getCenterY()))
                    .findFirst());
  }

  private static boolean isBesideBranch(Spot spot) {
    var tree = (JTree) spot.component();
    var path = tree.getClosestPathForLocation(spot.x(), spot.y());
    return !tree.getModel().isLeaf(path.getLastPathComponent());
  }

  private static Spot middle(Component component) {
    return new Spot(component, component.getWidth() / 2, component.getHeight() / 2);
  }

  private static String drawn(JTree tree, int row) {
    var value = tree.getPathForRow(row).getLastPathComponent();
    var drawn =
        tree.getCellRenderer()
            .getTreeCellRendererComponent(tree, value, false, false, true, row, false);
    var box = value instanceof CheckedTreeNode node ? node.isChecked() ? "[x] " : "[ ] " : "";
    return box
        + textOf(
            drawn instanceof CheckboxTreeBase.CheckboxTreeCellRendererBase boxed
                ? boxed.getTextRenderer()
                : drawn);
  }

  private static String textOf(Component component) {
    if (component instanceof javax.swing.text.JTextComponent area) {
      return area.getText();
    }
    if (component instanceof SimpleColoredComponent coloured) {
      return coloured.getCharSequence(false).toString();
    }
    return component instanceof JLabel label ? Objects.toString(label.getText(), "") : "";
  }

  private static Stream<Component> family(Component component) {
    if (!component.isShowing()) {
      return Stream.empty();
    }
    var children =
        component instanceof Container parent
            ? Stream.of(parent.getComponents())
            : Stream.<Component>empty();
    return Stream.concat(Stream.of(component), children.flatMap(Screen::family));
  }
}
