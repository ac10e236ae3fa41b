package dev.turnback.platform;

import com.intellij.openapi.ui.DialogWrapperPeer;
import com.intellij.openapi.ui.DialogWrapperPeerFactory;
import com.intellij.openapi.util.ActionCallback;
import java.awt.Color;
import java.util.Map;
import java.util.function.Supplier;
import javax.swing.BorderFactory;
import javax.swing.JDialog;
import javax.swing.JFrame;

/** Puts the platform's real DialogWrapper in a plain JDialog. */
final class SwingDialogs {
  private SwingDialogs() {}

  static DialogWrapperPeerFactory factory(Supplier<JFrame> owner) {
    return Fakes.of(
        DialogWrapperPeerFactory.class,
        Map.of("createPeer", call -> peer(new JDialog(owner.get(), true))));
  }

  private static DialogWrapperPeer peer(JDialog dialog) {
    // With no window manager, Java would guess at the size of a title bar.
    dialog.setUndecorated(true);
    return Fakes.of(
        DialogWrapperPeer.class,
        Map.of(
            "getWindow", call -> dialog,
            "getRootPane", call -> dialog.getRootPane(),
            "getContentPane", call -> dialog.getContentPane(),
            "isModal", call -> true,
            "setTitle",
                call -> {
                  dialog.setTitle(call.getArgument(0));
                  return null;
                },
            "setContentPane",
                call -> {
                  dialog.setContentPane(call.getArgument(0));
                  return null;
                },
            "dispose",
                call -> {
                  dialog.dispose();
                  return null;
                },
            "show",
                call -> {
                  dialog.getRootPane().setBorder(BorderFactory.createLineBorder(Color.DARK_GRAY));
                  dialog.pack();
                  dialog.setLocation(30, 150);
                  dialog.setVisible(true);
                  return ActionCallback.DONE;
                }));
  }
}
