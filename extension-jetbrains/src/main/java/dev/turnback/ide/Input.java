package dev.turnback.ide;

import com.intellij.ui.DocumentAdapter;
import java.awt.event.MouseAdapter;
import java.awt.event.MouseEvent;
import java.util.function.Consumer;
import javax.swing.JComponent;
import javax.swing.SwingUtilities;
import javax.swing.event.DocumentEvent;
import javax.swing.text.JTextComponent;

/** Listens to the mouse and the keyboard. */
final class Input {
  private Input() {}

  static void onClick(JComponent component, Consumer<MouseEvent> listener) {
    component.addMouseListener(
        new MouseAdapter() {
          @Override
          public void mouseClicked(MouseEvent event) {
            listener.accept(event);
          }
        });
  }

  static boolean isDoubleClick(MouseEvent event) {
    return event.getClickCount() == 2 && SwingUtilities.isLeftMouseButton(event);
  }

  /** {@code listener} gets the whole text. */
  static void onType(JTextComponent field, Consumer<String> listener) {
    var document = field.getDocument();
    document.addDocumentListener(
        new DocumentAdapter() {
          @Override
          protected void textChanged(DocumentEvent event) {
            listener.accept(field.getText());
          }
        });
  }
}
