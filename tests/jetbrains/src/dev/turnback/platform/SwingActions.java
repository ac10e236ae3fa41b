package dev.turnback.platform;

import com.intellij.openapi.actionSystem.ActionGroup;
import com.intellij.openapi.actionSystem.ActionManager;
import com.intellij.openapi.actionSystem.ActionPopupMenu;
import com.intellij.openapi.actionSystem.ActionToolbar;
import com.intellij.openapi.actionSystem.AnAction;
import com.intellij.openapi.actionSystem.AnActionEvent;
import com.intellij.openapi.actionSystem.EmptyAction;
import com.intellij.openapi.actionSystem.Separator;
import com.intellij.openapi.actionSystem.ToggleAction;
import java.util.Map;
import javax.swing.JButton;
import javax.swing.JCheckBoxMenuItem;
import javax.swing.JComponent;
import javax.swing.JMenu;
import javax.swing.JMenuItem;
import javax.swing.JPopupMenu;
import javax.swing.JToolBar;

/** Draws the platform's real actions as plain Swing menus and toolbars. */
final class SwingActions {
  private SwingActions() {}

  static ActionManager manager() {
    return Fakes.of(
        ActionManager.class,
        Map.of(
            "getAction", call -> new EmptyAction(),
            "getId", call -> Descriptor.IDS.get(call.<AnAction>getArgument(0)),
            "createActionPopupMenu",
                call -> {
                  var menu = new JPopupMenu();
                  fill(menu, call.getArgument(1));
                  return Fakes.of(ActionPopupMenu.class, Map.of("getComponent", ask -> menu));
                },
            "createActionToolbar",
                call -> {
                  var bar = toolbar(call.getArgument(1));
                  return Fakes.of(ActionToolbar.class, Map.of("getComponent", ask -> bar));
                }));
  }

  private static JComponent toolbar(ActionGroup group) {
    var bar = new JToolBar();
    bar.setFloatable(false);
    for (var action : group.getChildren(null)) {
      var button = new JButton(action.getTemplatePresentation().getText());
      button.addActionListener(
          click -> {
            if (action instanceof ActionGroup inner) {
              fill(new JPopupMenu(), inner).show(button, 0, button.getHeight());
            } else {
              action.actionPerformed(updated(action));
            }
          });
      bar.add(button);
    }
    return bar;
  }

  private static JPopupMenu fill(JPopupMenu menu, ActionGroup group) {
    for (var action : group.getChildren(null)) {
      var event = updated(action);
      var text = event.getPresentation().getText();
      if (action instanceof Separator) {
        menu.addSeparator();
      } else if (action instanceof ActionGroup inner) {
        fill(((JMenu) menu.add(new JMenu(text))).getPopupMenu(), inner);
      } else {
        var item =
            menu.add(
                action instanceof ToggleAction toggle
                    ? new JCheckBoxMenuItem(text, toggle.isSelected(event))
                    : new JMenuItem(text));
        item.setEnabled(event.getPresentation().isEnabled());
        item.addActionListener(click -> action.actionPerformed(event));
      }
    }
    return menu;
  }

  private static AnActionEvent updated(AnAction action) {
    var event = AnActionEvent.createFromAnAction(action, null, "Test", key -> null);
    action.update(event);
    return event;
  }
}
