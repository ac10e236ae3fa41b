package dev.turnback.ide;

import java.awt.event.MouseAdapter;
import java.awt.event.MouseEvent;
import java.util.function.Consumer;
import javax.swing.JComponent;
import javax.swing.SwingUtilities;

/** Listens to the mouse. */
final class Clicks {
  private Clicks() {}

  static void onClick(JComponent component, Consumer<MouseEvent> listener) {
    component.addMouseListener(
        new MouseAdapter() {
          @Override
          public void mouseClicked(MouseEvent event) {
            listener.accept(event);
          }
        });
  }

  static boolean isDouble(MouseEvent event) {
    return event.getClickCount() == 2 && SwingUtilities.isLeftMouseButton(event);
  }
}
