package dev.turnback.ide;

import com.intellij.icons.AllIcons;
import com.intellij.openapi.actionSystem.ActionManager;
import com.intellij.openapi.actionSystem.ActionUpdateThread;
import com.intellij.openapi.actionSystem.AnAction;
import com.intellij.openapi.actionSystem.AnActionEvent;
import com.intellij.openapi.actionSystem.DefaultActionGroup;
import com.intellij.openapi.project.DumbAware;
import com.intellij.openapi.project.DumbAwareAction;
import com.intellij.openapi.project.DumbAwareToggleAction;
import dev.turnback.model.Command;
import dev.turnback.workspace.Actions;
import dev.turnback.workspace.Workspace;
import java.awt.Component;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import javax.swing.Icon;
import javax.swing.JButton;
import javax.swing.JComponent;

/** Commands as the platform's actions, menus and toolbars. */
final class Menus {
  private static final String PLACE = "Turnback";

  private Menus() {}

  /** An item that is not available says why. */
  static void show(Workspace workspace, List<Command> commands, Component over, int x, int y) {
    var group = new DefaultActionGroup();
    for (var command : commands) {
      if (command == Command.SEPARATOR) {
        group.addSeparator();
      } else {
        group.add(action(workspace, command, null));
      }
    }
    if (!commands.isEmpty() && over.isShowing()) {
      ActionManager.getInstance()
          .createActionPopupMenu(PLACE, group)
          .getComponent()
          .show(over, x, y);
    }
  }

  static AnAction action(Workspace workspace, Command command, Icon icon) {
    var text =
        command.label() + (command.disabled() == null ? "" : " (" + command.disabled() + ")");
    return named(
        text,
        icon,
        new BackgroundAction() {
          @Override
          public void update(AnActionEvent event) {
            event.getPresentation().setEnabled(command.disabled() == null);
          }

          @Override
          public void actionPerformed(AnActionEvent event) {
            workspace.run(command.work());
          }
        });
  }

  /** Begins the server's flow of that name. */
  static AnAction flow(Actions actions, String label, String name, Icon icon) {
    return action(actions.workspace, actions.command(label, actions.flow(name)), icon);
  }

  static AnAction refresh(Actions actions) {
    var command = new Command("Refresh", actions.recording::refresh);
    return action(actions.workspace, command, AllIcons.Actions.Refresh);
  }

  /** Opens a menu below itself. */
  static JButton button(Workspace workspace, String text, Supplier<List<Command>> commands) {
    var button = new JButton(text);
    button.addActionListener(
        event -> show(workspace, commands.get(), button, 0, button.getHeight()));
    return button;
  }

  static AnAction toggle(String text, BooleanSupplier isOn, Runnable flip) {
    return named(
        text,
        null,
        new DumbAwareToggleAction() {
          @Override
          public ActionUpdateThread getActionUpdateThread() {
            return ActionUpdateThread.BGT;
          }

          @Override
          public boolean isSelected(AnActionEvent event) {
            return isOn.getAsBoolean();
          }

          @Override
          public void setSelected(AnActionEvent event, boolean state) {
            flip.run();
          }
        });
  }

  static DefaultActionGroup submenu(String text, Icon icon) {
    var group = new Submenu();
    group.setPopup(true);
    return named(text, icon, group);
  }

  static JComponent toolbar(JComponent target, AnAction... actions) {
    var toolbar =
        ActionManager.getInstance()
            .createActionToolbar(PLACE, new DefaultActionGroup(actions), true);
    toolbar.setTargetComponent(target);
    return toolbar.getComponent();
  }

  private static <T extends AnAction> T named(String text, Icon icon, T action) {
    // An underscore or an ampersand in it is no mnemonic.
    action.getTemplatePresentation().setText(Plain.title(text), false);
    action.getTemplatePresentation().setIcon(icon);
    return action;
  }

  /** One that the IDE may update off the UI thread. */
  abstract static class BackgroundAction extends DumbAwareAction {
    @Override
    public ActionUpdateThread getActionUpdateThread() {
      return ActionUpdateThread.BGT;
    }
  }

  private static final class Submenu extends DefaultActionGroup implements DumbAware {}
}
