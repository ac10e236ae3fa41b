package dev.turnback.ide;

import com.intellij.ui.JBColor;
import com.intellij.ui.SimpleColoredComponent;
import com.intellij.util.ui.JBUI;
import dev.turnback.model.Look;
import dev.turnback.model.Sides;
import dev.turnback.model.Words;
import dev.turnback.protocol.Colour;
import dev.turnback.protocol.Fact;
import dev.turnback.protocol.LaneBadge;
import dev.turnback.protocol.Section;
import dev.turnback.protocol.Share;
import dev.turnback.protocol.SideBySide;
import dev.turnback.workspace.Workspace;
import java.awt.Cursor;
import java.awt.Dimension;
import java.awt.GridBagConstraints;
import java.awt.GridBagLayout;
import java.awt.GridLayout;
import java.awt.event.KeyEvent;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import javax.swing.JComponent;
import javax.swing.JPanel;
import javax.swing.JTextPane;
import javax.swing.KeyStroke;
import javax.swing.text.SimpleAttributeSet;
import javax.swing.text.StyleConstants;

/** The parts that a section of an event can have. */
record Sections(Workspace workspace, Consumer<String> showEvent) {
  private static final int MAX_ROWS = 200;
  private static final List<Colour> SHARES =
      List.of(Colour.BLUE, Colour.GREEN, Colour.ORANGE, Colour.PURPLE, Colour.YELLOW, Colour.RED);

  List<JComponent> parts(Section section) {
    var parts = new ArrayList<JComponent>();
    var title = section.title();
    if (!section.facts().isEmpty()) {
      parts.add(facts(section.facts()));
    }
    if (!section.bar().isEmpty()) {
      parts.addAll(bar(section.bar()));
    }
    if (section.text() != null) {
      parts.add(Plain.code(section.text().stripTrailing()));
      offerRest(parts, title, section.text());
    }
    var files = section.files();
    for (var file : files.subList(0, Math.min(files.size(), MAX_ROWS))) {
      parts.add(link(Look.of(file, null), () -> workspace.versions.show(title, files, file)));
    }
    if (files.size() > MAX_ROWS) {
      var all = Look.of("All " + Words.count(files.size(), "file") + "…");
      parts.add(link(all, () -> workspace.versions.show(title, files, null)));
    }
    if (section.patch() != null) {
      parts.add(patch(section.patch()));
      offerRest(parts, title, section.patch());
    }
    if (!section.rows().isEmpty()) {
      parts.addAll(sideBySide(title, section.rows()));
    }
    for (var event : section.events()) {
      parts.add(link(Look.of(event), () -> showEvent.accept(event.id())));
    }
    return parts;
  }

  JComponent facts(List<Fact> facts) {
    var table = new Column();
    var labels = facts.stream().map(fact -> Plain.label(fact.label())).toList();
    var width = labels.stream().mapToInt(label -> label.getPreferredSize().width).max().orElse(0);
    for (var index = 0; index < facts.size(); index++) {
      var fact = facts.get(index);
      var label = labels.get(index);
      label.setForeground(JBColor.GRAY);
      label.setPreferredSize(new Dimension(width, label.getPreferredSize().height));
      var row = JBUI.Panels.simplePanel(12, 0);
      row.addToLeft(atTop(label)).addToCenter(Plain.paragraph(fact.value()));
      if (fact.copyable()) {
        row.addToRight(atTop(link("Copy", () -> workspace.ide.copy(fact.value()))));
      }
      table.add(row);
    }
    return table;
  }

  /** A row that acts on a click or the space bar. */
  static JComponent link(Look look, Runnable act) {
    var row = new SimpleColoredComponent();
    Rows.draw(row, look);
    row.setOpaque(false);
    row.setIpad(JBUI.emptyInsets());
    row.setFocusable(true);
    row.setToolTipText(Plain.html(look.tooltip()));
    row.setCursor(Cursor.getPredefinedCursor(Cursor.HAND_CURSOR));
    row.registerKeyboardAction(
        event -> act.run(), KeyStroke.getKeyStroke(KeyEvent.VK_SPACE, 0), JComponent.WHEN_FOCUSED);
    Input.onClick(row, event -> act.run());
    return row;
  }

  private static JComponent link(String text, Runnable act) {
    return link(Look.of(text).withTone(Look.Tone.MODIFIED), act);
  }

  static JComponent atTop(JComponent part) {
    return JBUI.Panels.simplePanel().addToTop(part);
  }

  private void offerRest(List<JComponent> parts, String title, String text) {
    if (text.length() > Plain.MAX_SHOWN) {
      parts.add(link("Open all of it in an editor", () -> workspace.ide.showText(title, text)));
    }
  }

  private static List<JComponent> bar(List<Share> shares) {
    var bar = new JPanel(new GridBagLayout());
    var parts = new ArrayList<JComponent>(List.of(bar));
    for (var index = 0; index < shares.size(); index++) {
      var colour = SHARES.get(index % SHARES.size());
      var piece = new JPanel(null);
      piece.setBackground(Rows.colour(colour));
      piece.setPreferredSize(JBUI.size(0, 8));
      var place = new GridBagConstraints();
      place.fill = GridBagConstraints.HORIZONTAL;
      place.weightx = shares.get(index).amount();
      bar.add(piece, place);
      var legend = new SimpleColoredComponent();
      legend.setOpaque(false);
      Rows.draw(legend, Look.of(shares.get(index).label()).withLane(LaneBadge.of("", colour)));
      parts.add(legend);
    }
    return parts;
  }

  private static JComponent patch(String patch) {
    var pane = new JTextPane();
    Plain.makeReadOnly(pane);
    pane.setFont(Plain.monospaced());
    var text = Plain.shortened(patch).replaceAll("\r\n?", "\n");
    pane.setText(text);
    var changed = Pattern.compile("(?m)^[-+].*").matcher(text);
    while (changed.find()) {
      var style = new SimpleAttributeSet();
      StyleConstants.setForeground(style, changed.group().startsWith("+") ? Rows.GREEN : Rows.RED);
      pane.getStyledDocument()
          .setCharacterAttributes(changed.start(), changed.group().length(), style, false);
    }
    return pane;
  }

  private List<JComponent> sideBySide(String title, List<SideBySide> rows) {
    var parts = new ArrayList<JComponent>();
    for (var row : rows.subList(0, Math.min(rows.size(), MAX_ROWS))) {
      var pair = new JPanel(new GridLayout(1, 2, JBUI.scale(8), 0));
      var left = pair.add(Plain.code(Objects.toString(row.left(), "")));
      var right = pair.add(Plain.code(Objects.toString(row.right(), "")));
      if (row.changed()) {
        left.setForeground(Rows.RED);
        right.setForeground(Rows.GREEN);
      }
      parts.add(pair);
    }
    var sides =
        new Sides(title, title, side(rows, SideBySide::left), side(rows, SideBySide::right));
    parts.add(link("Open in the diff viewer", () -> workspace.ide.showDiffs(List.of(sides), 0)));
    return parts;
  }

  private static Sides.Side side(List<SideBySide> rows, Function<SideBySide, String> line) {
    return new Sides.Side(
        "",
        () -> rows.stream().map(line).filter(Objects::nonNull).collect(Collectors.joining("\n")));
  }
}
