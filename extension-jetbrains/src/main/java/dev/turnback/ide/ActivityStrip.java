package dev.turnback.ide;

import com.intellij.ui.JBColor;
import com.intellij.util.ui.JBUI;
import dev.turnback.protocol.Activity;
import java.awt.Graphics;
import java.awt.event.MouseEvent;
import java.util.List;
import java.util.Optional;
import java.util.function.IntConsumer;
import javax.swing.JPanel;
import javax.swing.SwingUtilities;
import javax.swing.ToolTipManager;

/** Activity over time, the oldest on the left. A click jumps to that stretch of the list. */
@SuppressWarnings("serial")
final class ActivityStrip extends JPanel {
  private List<Activity> stretches = List.of();

  ActivityStrip(IntConsumer jump) {
    setPreferredSize(JBUI.size(0, 30));
    setBorder(JBUI.Borders.empty(4, 8, 2, 8));
    getAccessibleContext().setAccessibleName("Activity");
    ToolTipManager.sharedInstance().registerComponent(this);
    Input.onClick(this, event -> at(event).map(Activity::offset).ifPresent(jump::accept));
  }

  void show(List<Activity> activity) {
    stretches = activity;
    repaint();
  }

  @Override
  public String getToolTipText(MouseEvent event) {
    return at(event).map(it -> Plain.html(it.label())).orElse(null);
  }

  @Override
  protected void paintComponent(Graphics graphics) {
    super.paintComponent(graphics);
    var area = SwingUtilities.calculateInnerArea(this, null);
    var most = stretches.stream().mapToInt(Activity::count).max().orElse(0);
    var floor = area.y + area.height;
    graphics.setColor(JBColor.border());
    graphics.drawLine(area.x, floor, area.x + area.width, floor);
    for (var index = 0; index < stretches.size() && most > 0; index++) {
      var stretch = stretches.get(index);
      var left = area.x + area.width * index / stretches.size();
      var width = Math.max(1, area.x + area.width * (index + 1) / stretches.size() - left - 1);
      var height = (int) Math.ceil((double) area.height * stretch.count() / most);
      var failed = (int) Math.ceil((double) area.height * stretch.failures() / most);
      graphics.setColor(Rows.BLUE);
      graphics.fillRect(left, floor - height, width, height);
      graphics.setColor(Rows.RED);
      graphics.fillRect(left, floor - height, width, failed);
    }
  }

  private Optional<Activity> at(MouseEvent event) {
    var area = SwingUtilities.calculateInnerArea(this, null);
    var index = Math.floorDiv((event.getX() - area.x) * stretches.size(), Math.max(area.width, 1));
    return index >= 0 && index < stretches.size()
        ? Optional.of(stretches.get(index))
        : Optional.empty();
  }
}
