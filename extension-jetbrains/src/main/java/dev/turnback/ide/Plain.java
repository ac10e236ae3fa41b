package dev.turnback.ide;

import com.intellij.ui.components.JBLabel;
import com.intellij.util.ui.JBUI;
import com.intellij.util.ui.UIUtil;
import java.awt.Font;
import java.awt.KeyboardFocusManager;
import javax.swing.JButton;
import javax.swing.JTextArea;
import javax.swing.text.DefaultCaret;
import javax.swing.text.JTextComponent;

/** Keeps text plain. Nearly any may quote an agent, and Swing renders whatever starts like HTML. */
final class Plain {
  /** Laying out more than this would hold up the UI thread. */
  static final int MAX_SHOWN = 20_000;

  private Plain() {}

  /** For tooltips and notifications, which are always HTML. */
  static String html(String text) {
    var escaped = shortened(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;");
    return "<html>" + escaped.replace("\n", "<br>") + "</html>";
  }

  /** For titles, tabs and menus, which the platform may or may not treat as HTML. */
  static String title(String text) {
    return text.replace('<', '‹').replace('>', '›').replaceAll("\\p{Cc}", " ");
  }

  static JBLabel label(String text) {
    var label = new JBLabel();
    label.putClientProperty("html.disable", true);
    label.setText(text);
    return label;
  }

  static JButton button(String text, Runnable onClick) {
    var button = new JButton(title(text));
    button.addActionListener(event -> onClick.run());
    return button;
  }

  /** Text that wraps, and can be selected. */
  static JTextArea paragraph(String text) {
    var area = new JTextArea();
    makeReadOnly(area);
    area.setText(shortened(text));
    area.setLineWrap(true);
    area.setWrapStyleWord(true);
    area.setFont(UIUtil.getLabelFont());
    area.setBorder(JBUI.Borders.empty());
    area.setFocusTraversalKeys(KeyboardFocusManager.FORWARD_TRAVERSAL_KEYS, null);
    area.setFocusTraversalKeys(KeyboardFocusManager.BACKWARD_TRAVERSAL_KEYS, null);
    return area;
  }

  static void makeReadOnly(JTextComponent component) {
    // Setting the text must not scroll whatever it is in.
    ((DefaultCaret) component.getCaret()).setUpdatePolicy(DefaultCaret.NEVER_UPDATE);
    component.setEditable(false);
    component.setOpaque(false);
  }

  static JTextArea code(String text) {
    var area = paragraph(text);
    area.setFont(monospaced());
    return area;
  }

  static Font monospaced() {
    return new Font(Font.MONOSPACED, Font.PLAIN, UIUtil.getLabelFont().getSize());
  }

  static String shortened(String text) {
    return text.length() > MAX_SHOWN ? text.substring(0, MAX_SHOWN) + "…" : text;
  }
}
