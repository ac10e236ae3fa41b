package dev.turnback.ide;

import com.intellij.ui.ScrollPaneFactory;
import com.intellij.util.ui.JBUI;
import dev.turnback.model.Look;
import dev.turnback.protocol.EventDetail;
import dev.turnback.views.HistoryList;
import dev.turnback.workspace.Actions;
import java.awt.Font;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import javax.swing.JComponent;
import javax.swing.JScrollPane;

/** One event's facts, actions and sections. It knows no type of event. */
final class EventPanel {
  private final Column column = new Column();
  final JScrollPane component = ScrollPaneFactory.createScrollPane(column, true);

  private final Actions actions;
  private final Follower<String, EventDetail> follower;
  private final Sections sections;

  /** The titles of the sections that the person has opened or closed. */
  private final Set<String> toggled = new HashSet<>();

  private String selected;

  /** The selected event, or one that a section of it led to. */
  private String followed;

  private String shown;

  EventPanel(Actions actions, HistoryList list) {
    this.actions = actions;
    follower = new Follower<>(actions.workspace, list::detail, this::draw, this::explain);
    sections = new Sections(actions.workspace, event -> follower.follow(followed = event));
    column.setBorder(JBUI.Borders.empty(8));
    column.getAccessibleContext().setAccessibleName("Event");
  }

  /** Null for none. */
  void select(String event) {
    if (!Objects.equals(event, selected)) {
      followed = selected = event;
    }
    follower.follow(followed);
  }

  private void explain(String problem) {
    var text = problem.isEmpty() ? "Select an event for its details." : problem;
    replace(null, List.of(Plain.paragraph(text)));
  }

  private void draw(EventDetail detail) {
    if (!detail.event().id().equals(shown)) {
      toggled.clear();
    }
    var parts = new ArrayList<JComponent>();
    var title = Plain.paragraph(detail.event().label());
    title.setFont(title.getFont().deriveFont(Font.BOLD));
    var heading = JBUI.Panels.simplePanel(8, 0).addToCenter(title);
    var commands = actions.menu(detail.actions(), detail.event().lane().name());
    if (!commands.isEmpty()) {
      var button = Menus.button(actions.workspace, "Actions…", () -> commands);
      heading.addToRight(Sections.atTop(button));
    }
    parts.add(heading);
    parts.add(sections.facts(detail.facts()));
    for (var section : detail.sections()) {
      var isOpen = Boolean.TRUE.equals(section.collapsed()) == toggled.contains(section.title());
      var look = Look.of((isOpen ? "▾ " : "▸ ") + section.title()).withTone(Look.Tone.HEADING);
      parts.add(Sections.link(look, () -> toggle(section.title(), detail)));
      if (isOpen) {
        parts.addAll(sections.parts(section));
      }
    }
    replace(detail.event().id(), parts);
  }

  private void toggle(String section, EventDetail detail) {
    if (!toggled.remove(section)) {
      toggled.add(section);
    }
    draw(detail);
  }

  private void replace(String event, List<JComponent> parts) {
    column.removeAll();
    parts.forEach(column::add);
    if (!Objects.equals(event, shown)) {
      component.getVerticalScrollBar().setValue(0);
    }
    shown = event;
    column.revalidate();
    column.repaint();
  }
}
