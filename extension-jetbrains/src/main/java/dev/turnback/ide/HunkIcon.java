package dev.turnback.ide;

import com.intellij.openapi.actionSystem.ActionGroup;
import com.intellij.openapi.actionSystem.DefaultActionGroup;
import com.intellij.openapi.editor.markup.GutterIconRenderer;
import com.intellij.openapi.project.DumbAware;
import com.intellij.util.ui.ColorIcon;
import dev.turnback.protocol.Colour;
import dev.turnback.protocol.ReviewedHunk;
import dev.turnback.views.AgentChanges;
import java.util.List;
import javax.swing.Icon;

/** A hunk's icon in the gutter. It names the prompt, and a click offers Keep and Undo. */
final class HunkIcon extends GutterIconRenderer implements DumbAware {
  private final AgentChanges changes;
  private final String path;
  private final ReviewedHunk hunk;

  HunkIcon(AgentChanges changes, String path, ReviewedHunk hunk) {
    this.changes = changes;
    this.path = path;
    this.hunk = hunk;
  }

  @Override
  public Icon getIcon() {
    return new ColorIcon(10, Rows.colour(Colour.PURPLE));
  }

  @Override
  public String getTooltipText() {
    return Plain.html(hunk.label() + ": " + hunk.description());
  }

  @Override
  public boolean isNavigateAction() {
    return true;
  }

  /** With no action for a click, the IDE opens this for either button. */
  @Override
  public ActionGroup getPopupMenuActions() {
    var group = new DefaultActionGroup();
    for (var command : changes.menu(path, List.of(hunk))) {
      group.add(Menus.action(changes.actions().workspace, command, null));
    }
    return group;
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof HunkIcon icon && icon.hunk.equals(hunk);
  }

  @Override
  public int hashCode() {
    return hunk.hashCode();
  }
}
