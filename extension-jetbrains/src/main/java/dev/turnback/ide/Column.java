package dev.turnback.ide;

import com.intellij.util.ui.JBUI;
import java.awt.Component;
import java.awt.Dimension;
import java.awt.Rectangle;
import java.util.stream.Stream;
import javax.swing.JPanel;
import javax.swing.JViewport;
import javax.swing.Scrollable;
import javax.swing.SwingUtilities;

/** Components under each other, as wide as the column, so that text wraps instead of scrolling. */
@SuppressWarnings("serial")
final class Column extends JPanel implements Scrollable {
  private final int gap = JBUI.scale(3);

  Column() {
    super(null);
  }

  @Override
  public void doLayout() {
    var y = getInsets().top;
    for (var part : getComponents()) {
      part.setBounds(getInsets().left, y, innerWidth(), height(part));
      y += part.getHeight() + gap;
    }
    // Wrapped text has another height at another width.
    if (getParent() instanceof JViewport && getHeight() != y + getInsets().bottom) {
      SwingUtilities.invokeLater(this::revalidate);
    }
  }

  @Override
  public Dimension getPreferredSize() {
    var parts = Stream.of(getComponents()).mapToInt(part -> height(part) + gap).sum();
    return new Dimension(0, getInsets().top + parts + getInsets().bottom);
  }

  @Override
  public Dimension getPreferredScrollableViewportSize() {
    return getPreferredSize();
  }

  @Override
  public int getScrollableUnitIncrement(Rectangle visible, int orientation, int direction) {
    return JBUI.scale(16);
  }

  @Override
  public int getScrollableBlockIncrement(Rectangle visible, int orientation, int direction) {
    return visible.height;
  }

  @Override
  public boolean getScrollableTracksViewportWidth() {
    return true;
  }

  @Override
  public boolean getScrollableTracksViewportHeight() {
    return false;
  }

  private int innerWidth() {
    return Math.max(getWidth() - getInsets().left - getInsets().right, JBUI.scale(100));
  }

  private int height(Component part) {
    if (part.getWidth() != innerWidth()) {
      part.setSize(innerWidth(), Short.MAX_VALUE);
      part.doLayout();
      part.invalidate();
    }
    return part.getPreferredSize().height;
  }
}
