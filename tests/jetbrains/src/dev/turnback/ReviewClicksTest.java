package dev.turnback;

import static dev.turnback.platform.Screen.*;
import static dev.turnback.support.Until.until;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertTrue;

import dev.turnback.platform.StandIn;
import dev.turnback.support.Agent;
import dev.turnback.support.Sandbox;
import dev.turnback.support.Until;
import java.nio.file.Path;
import java.util.List;
import javax.swing.JRadioButton;
import javax.swing.JTextField;
import org.junit.Before;
import org.junit.Rule;
import org.junit.Test;

/** Keeping and undoing hunks, and settling a conflict, with the files checked on disk. */
public final class ReviewClicksTest {
  private static final String CART = "items\n\nsubtotal\n\n\n\ntax\n\ntotal\n";
  private static final String WRITTEN = "all items\n\nsubtotal\n\n\n\ntax\n\nrounded total\n";

  @Rule public final StandIn ide = new StandIn();
  private final Sandbox sandbox = ide.sandbox;
  private Path cart;

  @Before
  public void makeThreeHunks() {
    cart = sandbox.project.resolve("cart.txt");
    sandbox.write("cart.txt", CART);
    sandbox.write("rates.txt", "tax 20\n");
    sandbox.commit();
    new Agent(sandbox)
        .prompt("Round the total")
        .write("cart.txt", WRITTEN)
        .shell("sed -i s/20/25/ rates.txt")
        .stop("Rounded.");
    ide.open();
    ide.editors.open(ide.project, cart);
    marksAre("all items", "rounded total");
  }

  @Test
  public void oneIsKeptOneUndoneAndOneEditedThenMergedAndRedone() {
    assertTrue(ide.editors.tooltip(cart, "all items").contains("“Round the total”"));
    ide.editors.chooseInGutter(cart, "all items", "Keep");
    marksAre("rounded total");

    ide.showTab("Agent Changes");
    row("cart.txt  1 hunk");
    choose("rates.txt", "Undo");
    ide.notification("1 file changed back");
    assertEquals("tax 20\n", sandbox.read("rates.txt"));
    assertTrue(ide.refreshed.contains(sandbox.project.resolve("rates.txt").toFile()));

    var mine = WRITTEN.replace("rounded", "floored").replace("tax", "my note\ntax");
    ide.editors.type(cart, mine);
    marksAre("floored total");

    ide.clickInStatusBar("Turnback.UndoLastRun");
    press("Save and Preview");
    press("Resolve Conflicts…");
    var merge = Until.take("the merge", ide.merges, any -> true);
    var rest = CART.replace("tax", "my note\ntax");
    assertEquals(
        List.of(
            rest.replace("\ntotal", "\nfloored total"),
            rest.replace("\ntotal", "\nrounded total"),
            rest),
        merge.sides());
    var settled = rest.replace("\ntotal", "\ntotal, floored");
    merge.apply(settled);
    row("[x] cart.txt");
    assertEquals(mine, sandbox.read("cart.txt"));
    press("Roll Back");
    var done = ide.notification("1 file restored");
    assertEquals(settled, sandbox.read("cart.txt"));
    marksAre();

    ide.press(done, "Undo This");
    press("Undo This");
    ide.notification("1 file restored");
    assertEquals(
        List.of(mine, "tax 20\n"), List.of(sandbox.read("cart.txt"), sandbox.read("rates.txt")));
  }

  @Test
  public void keysGoThroughTheHunksAndASettingHidesThem() {
    ide.perform("Turnback.NextHunk", "cart.txt");
    Until.take("the last hunk", ide.places, (cart + ":9")::equals);
    ide.perform("Turnback.PreviousHunk", "cart.txt");
    Until.take("the other file", ide.places, place -> place.endsWith("rates.txt:1"));

    ide.perform("Turnback.UndoHunks", "cart.txt");
    ide.notification("1 file changed back");
    assertEquals(WRITTEN.replace("all items", "items"), sandbox.read("cart.txt"));
    marksAre("rounded total");

    ide.flipSetting("Mark agents' changes in the editor");
    marksAre();
    ide.showTab("Agent Changes");
    expandRow("By run");
    choose("Run 1", "Keep");
    until("an empty list", () -> onUi(() -> rows().isEmpty()));
    assertEquals("tax 25\n", sandbox.read("rates.txt"));
  }

  @Test
  public void aVersionAndATimeAreGoneBackTo() {
    sandbox.write("rates.txt", "tax 30\n");
    sandbox.turnback("checkpoint");
    sandbox.write("rates.txt", "tax 25\n");
    sandbox.turnback("checkpoint");

    ide.perform("Turnback.GoBackToTime", "cart.txt");
    var time = find("the field", JTextField.class, field -> true);
    doOnUi(() -> time.setText("10m"));
    press("Preview");
    press("Roll Back");
    ide.notification("2 files restored");
    assertEquals(
        List.of(CART, "tax 20\n"), List.of(sandbox.read("cart.txt"), sandbox.read("rates.txt")));

    ide.perform("Turnback.RestoreVersion", "rates.txt");
    find("the versions", JRadioButton.class, option -> true);
    press(onUi(() -> showing(JRadioButton.class).toList().get(2).getText()));
    press("Preview");
    press("Restore");
    ide.notification("1 file restored");
    assertEquals("tax 30\n", sandbox.read("rates.txt"));
  }

  private void marksAre(String... lines) {
    until("marks on " + List.of(lines), () -> ide.editors.marked(cart).equals(List.of(lines)));
  }
}
