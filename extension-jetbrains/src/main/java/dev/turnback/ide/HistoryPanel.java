package dev.turnback.ide;

import com.intellij.icons.AllIcons;
import com.intellij.openapi.actionSystem.AnAction;
import com.intellij.openapi.actionSystem.DefaultActionGroup;
import com.intellij.ui.JBColor;
import com.intellij.ui.OnePixelSplitter;
import com.intellij.ui.SearchTextField;
import com.intellij.util.ui.JBUI;
import com.intellij.util.ui.components.BorderLayoutPanel;
import dev.turnback.client.Coalesced;
import dev.turnback.model.Command;
import dev.turnback.model.Node;
import dev.turnback.protocol.Choice;
import dev.turnback.protocol.Facet;
import dev.turnback.protocol.HistoryEvent;
import dev.turnback.views.HistoryList;
import dev.turnback.workspace.Actions;
import dev.turnback.workspace.Workspace;
import java.util.List;
import java.util.function.BooleanSupplier;
import javax.swing.JLabel;

/** The History tab. The server says what can be filtered and grouped by. */
final class HistoryPanel {
  private static final long PENDING_REST_MS = 300;

  final BorderLayoutPanel component = JBUI.Panels.simplePanel();
  final LiveTree tree;

  private final Workspace workspace;
  private final HistoryList list;
  private final SearchTextField search = new SearchTextField(false);
  private final DefaultActionGroup filters = Menus.submenu("Filter", AllIcons.General.Filter);
  private final DefaultActionGroup groupings = Menus.submenu("Group By", AllIcons.Actions.GroupBy);
  private final JLabel summary = Plain.label(" ");
  private final ActivityStrip strip;
  private final Coalesced askAgain;
  private List<Object> offered;

  HistoryPanel(Actions actions) {
    workspace = actions.workspace;
    list = new HistoryList(workspace, actions);
    tree = new LiveTree(workspace, "History", list::roots, list::whenEmpty);
    strip = new ActivityStrip(offset -> tree.select(() -> list.locate(offset)));
    askAgain = new Coalesced(workspace::run, PENDING_REST_MS, tree.reload);
    var detail = new EventPanel(actions, list);
    tree.onUpdate(
        () -> {
          list.latest().ifPresent(this::draw);
          var event = tree.selected().map(Node::subject).map(HistoryEvent.class::cast);
          detail.select(event.map(HistoryEvent::id).orElse(null));
        });

    search.getTextEditor().getAccessibleContext().setAccessibleName("Search the history");
    Input.onType(search.getTextEditor(), text -> change(() -> list.set("text", text)));
    summary.setBorder(JBUI.Borders.empty(2, 8));
    summary.setForeground(JBColor.GRAY);

    var export =
        Menus.action(workspace, new Command("Export", list::export), AllIcons.Actions.Download);
    var verify = Menus.flow(actions, "Verify", "verify", AllIcons.Actions.Checked);
    var toolbar = Menus.toolbar(component, filters, groupings, export, verify);
    var controls = JBUI.Panels.simplePanel(search).addToRight(toolbar);
    component.addToTop(JBUI.Panels.simplePanel(strip).addToTop(controls).addToBottom(summary));
    var splitter = new OnePixelSplitter(true, 0.55f);
    splitter.setFirstComponent(tree.component);
    splitter.setSecondComponent(detail.component);
    component.addToCenter(splitter);
    offer(List.of(), List.of());
  }

  void showFile(String path) {
    clear();
    change(() -> list.set("file", List.of(path)));
  }

  private void draw(HistoryList.Answer answer) {
    var history = answer.history();
    strip.show(history.activity());
    offer(history.facets(), history.groupings());
    summary.setText(answer.summary());
    if (history.pending() > 0) {
      askAgain.run();
    }
  }

  private void offer(List<Facet> facets, List<Choice> groups) {
    // A menu that is open must not be rebuilt for nothing.
    if (List.of(facets, groups).equals(offered)) {
      return;
    }
    offered = List.of(facets, groups);
    filters.removeAll();
    for (var facet : facets) {
      var menu = Menus.submenu(facet.label(), null);
      for (var choice : facet.choices()) {
        BooleanSupplier isOn = () -> list.chosen(facet.name()).contains(choice.value());
        menu.add(toggle(choice.label(), isOn, () -> list.toggle(facet, choice.value())));
      }
      filters.add(menu);
    }
    filters.add(item("Dates and File", () -> change(list::askForMore)));
    BooleanSupplier all = () -> !list.chosen("all").isEmpty();
    Runnable flip = () -> list.set("all", all.getAsBoolean() ? null : true);
    filters.add(toggle("Include Minor Events", all, flip));
    filters.addSeparator();
    filters.add(item("Clear Filters", () -> Ui.draw(this::clear)));
    groupings.removeAll();
    for (var group : groups) {
      BooleanSupplier isOn = () -> list.group().equals(group.value());
      groupings.add(toggle(group.label(), isOn, () -> list.groupBy(group.value())));
    }
  }

  private AnAction item(String label, Runnable work) {
    return Menus.action(workspace, new Command(label, work), null);
  }

  private AnAction toggle(String label, BooleanSupplier isOn, Runnable flip) {
    return Menus.toggle(label, isOn, () -> change(flip));
  }

  private void clear() {
    search.setText("");
    change(list::clear);
  }

  private void change(Runnable change) {
    change.run();
    tree.reload.run();
  }
}
