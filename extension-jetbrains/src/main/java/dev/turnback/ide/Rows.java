package dev.turnback.ide;

import com.intellij.icons.AllIcons;
import com.intellij.ui.JBColor;
import com.intellij.ui.SimpleColoredComponent;
import com.intellij.ui.SimpleTextAttributes;
import dev.turnback.model.Look;
import dev.turnback.model.Words;
import dev.turnback.protocol.Colour;
import dev.turnback.protocol.Icon;
import dev.turnback.protocol.Span;
import java.awt.Color;
import java.util.List;

/** Draws a {@link Look}. The platform's coloured components never read their text as HTML. */
final class Rows {
  static final Color GREEN = new JBColor(0x067D17, 0x73BD79);
  static final Color BLUE = new JBColor(0x0033B3, 0x70AEFF);
  static final Color RED = new JBColor(0xC7222D, 0xF75464);

  private Rows() {}

  static void draw(SimpleColoredComponent row, Look look) {
    row.setIcon(look.icon() == null ? null : icon(look.icon()));
    if (look.lane() != null) {
      row.append(
          Words.join(" ", "●", look.lane().name()) + "  ",
          new SimpleTextAttributes(SimpleTextAttributes.STYLE_PLAIN, colour(look.lane().colour())));
    }
    var style =
        switch (look.tone()) {
          case NORMAL -> SimpleTextAttributes.REGULAR_ATTRIBUTES;
          case HEAD, HEADING -> SimpleTextAttributes.REGULAR_BOLD_ATTRIBUTES;
          case DIMMED -> SimpleTextAttributes.GRAYED_ATTRIBUTES;
          case FAILED -> new SimpleTextAttributes(SimpleTextAttributes.STYLE_PLAIN, RED);
          case CREATED -> new SimpleTextAttributes(SimpleTextAttributes.STYLE_PLAIN, GREEN);
          case MODIFIED -> new SimpleTextAttributes(SimpleTextAttributes.STYLE_PLAIN, BLUE);
          case DELETED -> new SimpleTextAttributes(SimpleTextAttributes.STYLE_STRIKEOUT, RED);
        };
    append(row, look.label(), style);
    row.append(
        (look.tone() == Look.Tone.HEAD ? " ◀" : "") + (look.bookmarked() ? " ⚑" : "") + "  ",
        SimpleTextAttributes.GRAYED_ATTRIBUTES);
    append(row, look.details(), SimpleTextAttributes.GRAYED_ATTRIBUTES);
  }

  static Color colour(Colour colour) {
    return switch (colour) {
      case GREEN -> GREEN;
      case ORANGE -> new JBColor(0xC25A00, 0xE08855);
      case PURPLE -> new JBColor(0x834DF0, 0xB589EC);
      case RED -> RED;
      case YELLOW -> new JBColor(0x9E7B00, 0xF2C55C);
      default -> BLUE;
    };
  }

  private static void append(
      SimpleColoredComponent row, List<Span> spans, SimpleTextAttributes style) {
    var match =
        new SimpleTextAttributes(
            style.getStyle() | SimpleTextAttributes.STYLE_SEARCH_MATCH, style.getFgColor());
    spans.forEach(span -> row.append(span.text(), span.matched() ? match : style));
  }

  private static javax.swing.Icon icon(Icon icon) {
    return switch (icon) {
      case SESSION, REPLY -> AllIcons.General.Balloon;
      case RUN, AUTOMATION -> AllIcons.Actions.Execute;
      case RUNNING -> AllIcons.Actions.Resume;
      case PROMPT, PERSON -> AllIcons.General.User;
      case REASONING -> AllIcons.Actions.IntentionBulb;
      case EDIT -> AllIcons.Actions.Edit;
      case SHELL -> AllIcons.Debugger.Console;
      case READ -> AllIcons.Actions.Preview;
      case SUBAGENT -> AllIcons.Actions.Lightning;
      case FAILED -> AllIcons.General.Error;
      case DENIED -> AllIcons.Actions.Cancel;
      case WARNING, CONFLICT -> AllIcons.General.Warning;
      case COMPACTION -> AllIcons.Actions.Collapseall;
      case ROLLBACK -> AllIcons.Actions.Rollback;
      case BOOKMARK -> AllIcons.Nodes.Favorite;
      case SESSION_END -> AllIcons.Actions.Exit;
      case COMMIT, DONE -> AllIcons.Actions.Commit;
      case LANE, PULL_REQUEST -> AllIcons.Vcs.Branch;
      case CLEANUP -> AllIcons.Actions.GC;
      case PLAN -> AllIcons.Actions.ListFiles;
      case PACK -> AllIcons.Nodes.Package;
      default -> AllIcons.General.GearPlain;
    };
  }
}
