package dev.turnback;

import static dev.turnback.support.Person.choose;
import static dev.turnback.support.Until.until;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertNull;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import dev.turnback.protocol.Launch;
import dev.turnback.support.Agent;
import dev.turnback.support.Person;
import dev.turnback.support.Sandbox;
import dev.turnback.views.Lists;
import dev.turnback.workspace.Actions;
import dev.turnback.workspace.Workspace;
import java.nio.file.Files;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import org.junit.Before;
import org.junit.Rule;
import org.junit.Test;

/** An action changes what was chosen, in the open folder, and no tab is left behind by it. */
public final class RightTargetTest {
  private static final String SESSION = "Add a discount";

  @Rule public final Person person = new Person();
  private final Sandbox sandbox = person.sandbox;

  @Before
  public void record() {
    Agent.afterTwoRuns(sandbox);
  }

  private void revert(String run) {
    person.reviews(review -> {});
    choose(person.row(SESSION, run), "Revert Only This Step");
  }

  /** Runs a tab that the plugin does not know, as after the IDE has restored it. */
  private CompletableFuture<?> restore(Launch tab) {
    sandbox.addProgram(
        "claude",
        """
        #!/bin/sh
        [ "$1" = --version ] && exec echo '2.1.358 (Claude Code)'
        touch "$HOME/running"; exec sleep 60
        """);
    var ended = CompletableFuture.runAsync(() -> sandbox.launch(tab, ""));
    until("the agent to start", () -> sandbox.read("../running") != null);
    return ended;
  }

  @Test
  public void redoOnAnOlderNotificationOrRowRedoesThatStep() {
    revert("Run 1");
    var older = person.wasTold("1 file restored").buttons();
    revert("Run 2");
    person.reviews(review -> {});
    choose(older, "Undo This");
    assertTrue(sandbox.read("cart.txt").contains("discounted"));
    assertNull(sandbox.read("docs.txt"));

    revert("Run 1");
    person.reviews(review -> {});
    choose(person.row(SESSION, "Run 2", "Revert Run 2"), "Undo This");
    assertEquals(Agent.CART, sandbox.read("cart.txt"));
    assertEquals("docs\n", sandbox.read("docs.txt"));
  }

  @Test
  public void anOverwrittenConflictCanBeUntickedAndTickedAgain() {
    sandbox.write("cart.txt", Agent.CART.replace("items", "my items"));
    person.reviews(
        review -> {
          review.overwrite("cart.txt");
          review.tick("cart.txt", false);
          assertFalse(review.preview().effective());
          review.tick("cart.txt", true);
        });
    choose(person.row(SESSION, "Run 1"), "Revert Only This Step");
    assertEquals(Agent.CART, sandbox.read("cart.txt"));
  }

  @Test
  public void aMoveIsOneRow() {
    new Agent(sandbox)
        .prompt("Rename")
        .shell("mv docs.txt manual.txt; rm notes.txt")
        .stop("Moved.");
    person.reviews(
        review -> {
          var rows = review.sheet().entries().get(0).children();
          assertEquals(2, rows.size());
          assertEquals("manual.txt → docs.txt", rows.get(0).look().label().get(0).text());
          review.tick(rows.get(0).id(), false);
        });
    choose(person.row("Rename", "Run 1"), "Revert Only This Step");
    assertNull(sandbox.read("docs.txt"));
    assertEquals("docs\nnotes\n", sandbox.read("manual.txt") + sandbox.read("notes.txt"));
  }

  @Test
  public void anInheritedLineIsRevertedInTheLaneThatIsOpen() {
    sandbox.turnback("lane", "new", "side");
    var lane = sandbox.home.resolve("shop-lanes/side");
    try (var window =
        new Workspace(
            lane.toString(), person, () -> new ProcessBuilder(sandbox.program.toString()))) {
      new Actions(window).explainLine(lane.resolve("docs.txt").toString(), "docs\n", 1);
      person.reviews(review -> {});
      choose(person.wasTold("Line 1").buttons(), "Revert This Step");
    }
    assertNull(sandbox.read(lane + "/docs.txt"));
    assertEquals("docs\n", sandbox.read("docs.txt"));
  }

  @Test
  public void aRestoredTabIsAskedAboutAndEndedByARollback() {
    person.reviews(review -> {});
    choose(person.row(SESSION, "Run 1"), "Roll Back to Just After This");
    var ended = restore(person.tabs.remove(0));

    person.cancels();
    assertThrows(CancellationException.class, () -> choose(person.row(SESSION), "Compact Now"));
    person.edits(
        draft -> {
          draft.tick(draft.sheet().entries().get(0).children().get(1).id(), false);
          return "Apply";
        });
    person.cancels();
    person.cancels();
    assertThrows(CancellationException.class, () -> choose(person.row(SESSION), "Edit Context"));
    assertFalse(ended.isDone());

    person.reviews(review -> assertTrue(review.sheet().message().contains("not sent")));
    choose(person.row(SESSION, "Run 1"), "Roll Back to Before This");
    until("the old tab to end", ended::isDone);
    ended.join();
  }

  @Test
  public void aLanesTabClosesWithTheLane() {
    person.answers("Fork From Here", Map.of("Lane and branch", "trial"));
    choose(person.row(SESSION, "Run 1"), "Fork From Here");
    var ended = restore(person.tabs.get(0));

    person.expects(asked -> assertTrue(asked.detail().contains("closes")));
    choose(Person.find(new Lists(person.workspace, person.actions).lanes(), "trial"), "Delete");
    until("the tab to end", ended::isDone);
    ended.join();
    assertFalse(Files.exists(sandbox.home.resolve("shop-lanes/trial")));
  }
}
