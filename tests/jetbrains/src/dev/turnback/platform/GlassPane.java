package dev.turnback.platform;

import com.intellij.openapi.Disposable;
import com.intellij.openapi.ui.Painter;
import com.intellij.openapi.wm.IdeGlassPane;
import java.awt.Component;
import java.awt.Cursor;
import java.awt.event.MouseListener;
import java.awt.event.MouseMotionListener;
import javax.swing.JPanel;

/** The platform's splitters insist on one of these. It stays invisible. */
@SuppressWarnings("serial")
final class GlassPane extends JPanel implements IdeGlassPane {
  @Override
  public void addMousePreprocessor(MouseListener listener, Disposable parent) {}

  @Override
  public void addMouseMotionPreprocessor(MouseMotionListener listener, Disposable parent) {}

  @Override
  public void addPainter(Component component, Painter painter, Disposable parent) {}

  @Override
  public void removePainter(Painter painter) {}

  @Override
  public void removeMousePreprocessor(MouseListener listener) {}

  @Override
  public void removeMouseMotionPreprocessor(MouseMotionListener listener) {}

  @Override
  public void setCursor(Cursor cursor, Object requestor) {}
}
