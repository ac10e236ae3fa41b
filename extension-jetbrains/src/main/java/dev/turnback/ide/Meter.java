package dev.turnback.ide;

import com.intellij.util.ui.JBUI;
import com.intellij.util.ui.components.BorderLayoutPanel;
import dev.turnback.model.Command;
import dev.turnback.model.Point;
import dev.turnback.protocol.ActionKind;
import dev.turnback.protocol.Session;
import dev.turnback.workspace.Actions;
import java.util.List;
import javax.swing.JLabel;
import javax.swing.JProgressBar;

/** How full a session's context is, with the actions that change it. */
final class Meter {
  private static final int STEPS = 1000;

  final BorderLayoutPanel component = JBUI.Panels.simplePanel(8, 4);

  private final JLabel label = Plain.label("");
  private final JProgressBar bar = new JProgressBar(0, STEPS);
  private Session session;

  Meter(Actions actions) {
    var button = Menus.button(actions.workspace, "Context…", () -> menu(actions));
    component.setBorder(JBUI.Borders.empty(4, 8));
    component.addToCenter(label).addToRight(button).addToBottom(bar);
  }

  private List<Command> menu(Actions actions) {
    var kinds = List.of(ActionKind.EDIT_CONTEXT, ActionKind.COMPACT);
    var offered = session.row().actions().stream().filter(it -> kinds.contains(it.kind())).toList();
    return actions.menu(session.row().withActions(offered), new Point(session.id(), null));
  }

  /** Null for none. */
  void show(Session other) {
    session = other;
    var context = other == null ? null : other.context();
    component.setVisible(context != null);
    if (context == null) {
      return;
    }
    label.setText(context.label());
    label.setToolTipText(Plain.html("The context of “" + other.title() + "”"));
    var full = context.compactsAt() != null ? context.compactsAt() : context.window();
    bar.setVisible(full != null);
    bar.setValue(
        full == null ? 0 : (int) Math.min(STEPS, STEPS * context.used() / Math.max(full, 1)));
  }
}
