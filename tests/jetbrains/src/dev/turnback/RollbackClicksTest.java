package dev.turnback;

import static dev.turnback.platform.Screen.*;
import static dev.turnback.platform.Screen.onUi;
import static dev.turnback.support.Agent.CART;
import static dev.turnback.support.Until.until;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertNull;
import static org.junit.Assert.assertTrue;

import dev.turnback.platform.Screen;
import dev.turnback.platform.StandIn;
import dev.turnback.support.Agent;
import dev.turnback.support.Sandbox;
import dev.turnback.support.Until;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.swing.JDialog;
import javax.swing.JMenuItem;
import org.junit.Rule;
import org.junit.Test;

/** Going back with the mouse, with the files checked on disk. */
public final class RollbackClicksTest {
  @Rule public final StandIn ide = new StandIn();
  private final Sandbox sandbox = ide.sandbox;

  @Test
  public void aRightClickRollsBackTheTickedFilesAndTheNotificationRedoesIt() {
    Agent.afterTwoRuns(sandbox);
    var mine = CART.replace("items", "my items");
    sandbox.write("cart.txt", mine);
    ide.open();
    row("The docs are written. ◀");
    rightClickRow("Run 1");
    find(
        "the menu", JMenuItem.class, item -> item.getText().equals("Roll Back to Just After This"));
    shoot("menu");
    press("Roll Back to Before This");

    text("2 files to delete, 1 in conflict");
    assertNull(
        onUi(
            () ->
                showing(JDialog.class).findFirst().orElseThrow().getRootPane().getDefaultButton()));
    tickRow("[x] notes.txt");
    text("1 file to delete, 1 kept, 1 in conflict");
    clickRow("cart.txt");
    shoot("review");
    press("Overwrite");
    row("[x] cart.txt");
    press("Show Diff");
    assertEquals(List.of(mine, CART), ide.diff());
    assertEquals(mine, sandbox.read("cart.txt"));
    press("Roll Back");

    var done = ide.notification("1 file restored, 1 deleted, 1 kept");
    assertEquals(
        Arrays.asList(CART, null, "notes\n"),
        Stream.of("cart.txt", "docs.txt", "notes.txt").map(sandbox::read).toList());
    assertTrue(
        ide.refreshed.containsAll(
            List.of(sandbox.project.toFile(), sandbox.project.resolve("cart.txt").toFile())));
    Until.take("a tab", ide.terminal.launches, launch -> true);
    ide.press(done, "Edit Undone Prompt");
    Until.take("the prompt", ide.terminal.typed, keys -> keys.contains("Add a discount"));

    ide.press(done, "Undo This");
    row("[x] docs.txt");
    press("Undo This");
    Until.take("another tab", ide.terminal.launches, launch -> true);
    assertEquals(
        List.of(mine, "docs\n"), Stream.of("cart.txt", "docs.txt").map(sandbox::read).toList());
    assertEquals(1, onUi(ide.terminal::getTabs).size());
  }

  @Test
  public void theReviewHasRowsForIgnoredFilesADatabaseAndABranch() {
    var sql = "python3 -c 'import sqlite3; sqlite3.connect(\"dev.db\").execute(\"%s\")'";
    sandbox.write(".gitignore", "uploads/\n*.db\nnode_modules/\n");
    sandbox.commit();
    sandbox.shell(
        "echo 25 >rate; git add rate; git commit -qm rate; mkdir uploads node_modules;"
            + " echo cat >uploads/cat.jpg; "
            + sql.formatted("create table orders(item)"));
    Supplier<String> look = () -> sandbox.shell("git log; cksum rate dev.db uploads/*");
    var before = look.get();
    new Agent(sandbox)
        .prompt("Start from a clean slate")
        .shell("git clean -fdx -e dev.db -e node_modules")
        .shell(sql.formatted("drop table orders"))
        .shell("git reset --hard HEAD~1")
        .stop("All clean.");
    ide.open();
    choose("Run 1", "Roll Back to Before This");
    row("[x] dev.db");
    row("[x] cat.jpg");
    shoot("beyond-git");
    tickRow("[x] main goes back from");
    tickRow("[ ] main goes back from");
    row("[x] main goes back from");
    press("Roll Back");

    ide.notification("1 item in git restored");
    assertEquals(before, look.get());
    ide.showTab("Status");
    row("Not protected: node_modules");
  }

  @Test
  public void anUnsavedDocumentIsSavedAfterAskingAndCancelWritesNothing() {
    Agent.afterTwoRuns(sandbox);
    ide.open();
    var edited = sandbox.read("cart.txt") + "typed\n";
    ide.editors.type(sandbox.project.resolve("cart.txt"), edited);
    choose("Run 1", "Revert Only This Step");
    text("• cart.txt");
    shoot("save");
    press("Save and Preview");
    row("other edits in it stay");
    press("Cancel");
    until("the dialog to close", () -> onUi(() -> showing(JDialog.class).findAny().isEmpty()));
    assertEquals(edited, sandbox.read("cart.txt"));

    choose("Run 1", "Revert Only This Step");
    press("Revert");
    ide.notification("1 file restored");
    assertEquals(CART + "typed\n", sandbox.read("cart.txt"));
  }

  @Test
  public void aSaveDuringTheAgentsCommandIsThePersonsWhateverItsLineBreaks() {
    sandbox.write("mine.txt", "one\r\n");
    var agent = new Agent(sandbox).prompt("Build");
    ide.open();
    row("Run 1");
    var file = sandbox.project.resolve("mine.txt");
    agent
        .shell(
            "echo built >out.txt",
            () -> {
              ide.editors.type(file, "one\ntwo\n");
              ide.editors.save(file, "\r\n");
              until(
                  "the save to be recorded",
                  () -> sandbox.turnback("--json", "blame", "mine.txt").contains("\"person\""));
            })
        .stop("Built.");

    row("Built.");
    until("the run to show as ended", () -> !onUi(Screen::rows).toString().contains("working"));
    choose("Run 1", "Roll Back to Before This");
    press("Roll Back");
    ide.notification("1 file deleted");
    assertEquals(
        Arrays.asList("one\r\ntwo\r\n", null),
        Stream.of("mine.txt", "out.txt").map(sandbox::read).toList());
  }

  @Test
  public void theCommandLineSeesWhichDocumentsAreUnsaved() {
    Agent.afterTwoRuns(sandbox);
    ide.open();
    var cart = sandbox.project.resolve("cart.txt");
    Supplier<Boolean> isUnsaved =
        () ->
            sandbox
                .shell("turnback --json revert run:1 --dry-run || true")
                .contains(cart.toString());
    ide.editors.type(cart, "typed\n");
    until("the edit to be reported", isUnsaved);
    ide.editors.discard(cart);
    until("the edit to be taken back", () -> !isUnsaved.get());
  }
}
