package dev.turnback;

import static dev.turnback.platform.Screen.*;
import static dev.turnback.platform.Screen.onUi;
import static dev.turnback.support.Until.until;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertTrue;

import dev.turnback.model.Node;
import dev.turnback.platform.Screen;
import dev.turnback.platform.StandIn;
import dev.turnback.support.Agent;
import dev.turnback.support.Sandbox;
import dev.turnback.support.Until;
import java.util.List;
import java.util.stream.IntStream;
import javax.swing.JPanel;
import javax.swing.JTextArea;
import javax.swing.JTextField;
import javax.swing.JTree;
import javax.swing.tree.DefaultMutableTreeNode;
import org.junit.Before;
import org.junit.Rule;
import org.junit.Test;

/** The History tab, and the ways into it from an editor. */
public final class HistoryClicksTest {
  @Rule public final StandIn ide = new StandIn();
  private final Sandbox sandbox = ide.sandbox;

  @Before
  public void record() {
    Agent.afterTwoRuns(sandbox)
        .prompt("Save the work")
        .shell("git add -A && git commit -qm 'Document the cart'")
        .stop("Committed.");
    ide.open();
    ide.showTab("History");
  }

  private static void listed(String... parts) {
    until(
        "exactly " + List.of(parts),
        () -> {
          var rows = onUi(Screen::rows);
          return rows.size() == parts.length
              && IntStream.range(0, parts.length)
                  .allMatch(index -> rows.get(index).contains(parts[index]));
        });
  }

  @Test
  public void aFilterOfTheServersFindsACommitWhoseDetailsCanBeCopiedAndDiffed() {
    row("Add a discount");
    press("Filter");
    press("Type");
    press("Commits");
    listed("Document the cart");
    text("1 event · Type: Commits");

    clickRow("Document the cart");
    pressLink("Copy");
    assertEquals(
        sandbox.shell("git rev-parse HEAD").strip(),
        Until.take("the SHA", ide.copied, any -> true));
    shoot("commit");
    pressLink("docs.txt");
    assertEquals(List.of("(none)", "docs\n"), ide.diff());

    choose("Document the cart", "Create Lane From This Commit");
    press("Create");
    ide.notification("The lane");
    press("Filter");
    press("Clear Filters");
    row("Add a discount");
  }

  @Test
  public void aSearchMarksItsMatchesAndADoubleClickLeadsToTheTimeline() {
    var search = named("Search the history", JTextField.class);
    doOnUi(() -> search.setText("\"discount is in"));
    listed("The discount is in.");
    var first =
        (DefaultMutableTreeNode)
            onUi(
                () ->
                    showing(JTree.class)
                        .findFirst()
                        .orElseThrow()
                        .getPathForRow(0)
                        .getLastPathComponent());
    assertTrue(
        ((Node) first.getUserObject())
            .look().label().stream()
                .anyMatch(span -> span.matched() && span.text().contains("discount")));
    shoot("search");

    doubleClickRow("The discount is in.");
    var timeline = named("Timeline", JTree.class);
    until(
        "the checkpoint to be selected",
        () ->
            onUi(
                () ->
                    String.valueOf(timeline.getLastSelectedPathComponent())
                        .equals("The discount is in.")));
  }

  @Test
  public void groupsHaveHeadingsAndTheStripJumpsToAnEvent() {
    row("Add a discount");
    press("Group By");
    press("By session");
    row("Add a discount · Claude Code");
    var strip = named("Activity", JPanel.class);
    clickAt(strip, onUi(strip::getWidth) - 14, 15);
    var tree = named("History", JTree.class);
    until("an event to be selected", () -> onUi(tree::getSelectionPath));
    assertEquals("Run 3 completed", onUi(() -> tree.getLastSelectedPathComponent().toString()));
    clickRow("Session started");
    text("Tokens");
    shoot("history");
  }

  @Test
  public void aDateThatTheServerCannotReadIsExplained() {
    press("Filter");
    press("Dates and File");
    var from = named("From", JTextField.class);
    doOnUi(() -> from.setText("last summer"));
    press("Filter Events");
    text("\"last summer\"");
    press("Filter");
    press("Clear Filters");
    until(
        "the message to go",
        () ->
            onUi(
                () ->
                    showing(JTextArea.class)
                        .noneMatch(area -> area.getText().contains("last summer"))));
  }

  @Test
  public void anEditorAsksWhoWroteALineAndForTheFilesHistory() {
    ide.perform("Turnback.FileHistory", "notes.txt");
    text("file: " + sandbox.project.resolve("notes.txt"));
    row("echo notes");
    until(
        "the other files' events to go",
        () -> !onUi(Screen::rows).toString().contains("Write cart.txt"));

    ide.perform("Turnback.ExplainLine", "cart.txt");
    var answer = ide.notification("Line 1: Write cart.txt");
    assertTrue(answer.getContent().contains("Add a discount"));
    ide.press(answer, "Revert This Step");
    press("Revert");
    ide.notification("1 file restored");
    assertEquals(Agent.CART, sandbox.read("cart.txt"));
  }
}
