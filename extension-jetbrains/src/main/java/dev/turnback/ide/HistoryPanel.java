package dev.turnback.ide;

import com.intellij.icons.AllIcons;
import com.intellij.openapi.actionSystem.DefaultActionGroup;
import com.intellij.ui.DocumentAdapter;
import com.intellij.ui.JBColor;
import com.intellij.ui.OnePixelSplitter;
import com.intellij.ui.SearchTextField;
import com.intellij.util.ui.JBUI;
import dev.turnback.client.Coalesced;
import dev.turnback.model.Command;
import dev.turnback.model.Node;
import dev.turnback.protocol.Choice;
import dev.turnback.protocol.Facet;
import dev.turnback.protocol.HistoryEvent;
import dev.turnback.views.HistoryList;
import dev.turnback.workspace.Actions;
import dev.turnback.workspace.Workspace;
import java.awt.BorderLayout;
import java.util.List;
import java.util.function.BooleanSupplier;
import javax.swing.JLabel;
import javax.swing.JPanel;
import javax.swing.event.DocumentEvent;

/** The History tab. The server says what can be filtered and grouped by. */
final class HistoryPanel {
  private static final long PENDING_REST_MS = 300;

  final JPanel component = new JPanel(new BorderLayout());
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

  HistoryPanel(Workspace workspace, Actions actions) {
    this.workspace = workspace;
    list = new HistoryList(workspace, actions);
    tree =
        new LiveTree(
            workspace,
            "History",
            list::roots,
            () -> list.latest().map(answer -> answer.history().message()).orElse(""));
    strip = new ActivityStrip(offset -> tree.select(() -> list.locate(offset)));
    askAgain = new Coalesced(workspace::run, PENDING_REST_MS, tree.reload);
    var detail = new EventPanel(workspace, actions, list);
    tree.onUpdate(
        () -> {
          list.latest().ifPresent(this::draw);
          detail.select(
              tree.selected()
                  .map(Node::subject)
                  .map(HistoryEvent.class::cast)
                  .map(HistoryEvent::id)
                  .orElse(null));
        });

    search.getTextEditor().getAccessibleContext().setAccessibleName("Search the history");
    search.addDocumentListener(
        new DocumentAdapter() {
          @Override
          protected void textChanged(DocumentEvent event) {
            change(() -> list.set("text", search.getText()));
          }
        });
    summary.setBorder(JBUI.Borders.empty(2, 8));
    summary.setForeground(JBColor.GRAY);

    var controls = new JPanel(new BorderLayout());
    controls.add(search);
    controls.add(
        Menus.toolbar(
            component,
            filters,
            groupings,
            Menus.action(
                workspace,
                new Command("Export", () -> actions.exportHistory(list.filter())),
                AllIcons.Actions.Download),
            Menus.action(
                workspace,
                actions.command("Verify", actions.flow("verify")),
                AllIcons.Actions.Checked)),
        BorderLayout.EAST);
    var top = new JPanel(new BorderLayout());
    top.add(controls, BorderLayout.NORTH);
    top.add(strip);
    top.add(summary, BorderLayout.SOUTH);
    var splitter = new OnePixelSplitter(true, 0.55f);
    splitter.setFirstComponent(tree.component);
    splitter.setSecondComponent(detail.component);
    component.add(top, BorderLayout.NORTH);
    component.add(splitter);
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
      facet
          .choices()
          .forEach(
              choice ->
                  menu.add(
                      Menus.toggle(
                          choice.label(),
                          () -> list.chosen(facet.name()).contains(choice.value()),
                          () -> change(() -> list.toggle(facet, choice.value())))));
      filters.add(menu);
    }
    filters.add(
        Menus.action(
            workspace, new Command("Dates and File", () -> change(list::askForMore)), null));
    BooleanSupplier all = () -> !list.chosen("all").isEmpty();
    filters.add(
        Menus.toggle(
            "Include Minor Events",
            all,
            () -> change(() -> list.set("all", all.getAsBoolean() ? null : true))));
    filters.addSeparator();
    filters.add(
        Menus.action(workspace, new Command("Clear Filters", () -> Ui.draw(this::clear)), null));
    groupings.removeAll();
    groups.forEach(
        group ->
            groupings.add(
                Menus.toggle(
                    group.label(),
                    () -> list.group().equals(group.value()),
                    () -> change(() -> list.groupBy(group.value())))));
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
