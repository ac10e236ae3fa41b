package dev.turnback;

import static dev.turnback.support.Agent.CART;
import static dev.turnback.support.Person.choose;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertNull;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import dev.turnback.client.Failure;
import dev.turnback.model.Look;
import dev.turnback.model.Point;
import dev.turnback.model.Sides;
import dev.turnback.protocol.Methods;
import dev.turnback.protocol.NoticeLevel;
import dev.turnback.protocol.SessionsParams;
import dev.turnback.support.Agent;
import dev.turnback.support.Person;
import dev.turnback.support.Sandbox;
import dev.turnback.views.Lists;
import dev.turnback.workspace.Actions;
import dev.turnback.workspace.Workspace;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.stream.Stream;
import org.junit.Before;
import org.junit.Rule;
import org.junit.Test;

/** Rolling back through the flows, with the files checked on disk. */
public final class GoingBackTest {
  @Rule public final Person person = new Person();
  private final Sandbox sandbox = person.sandbox;
  private Agent agent;

  @Before
  public void record() {
    agent = Agent.afterTwoRuns(sandbox);
  }

  private void rollBackEverything() {
    choose(person.row("Add a discount", "Run 1"), "Roll Back to Before This");
  }

  @Test
  public void aRollbackKeepsThePersonsEditRestartsTheTabAndCanBeRedone() {
    var both = sandbox.read("cart.txt").replace("\ntotal", "\nsum");
    sandbox.write("cart.txt", both);
    person.reviews(
        review -> {
          review.showDiffs("cart.txt");
          var cart = person.diffs.get(0);
          assertEquals(
              List.of(both, CART.replace("\ntotal", "\nsum")),
              List.of(cart.before().text().get(), cart.after().text().get()));
        });
    rollBackEverything();
    assertEquals(CART.replace("\ntotal", "\nsum"), sandbox.read("cart.txt"));
    assertNull(sandbox.read("docs.txt"));
    assertTrue(person.refreshed.contains(sandbox.project.resolve("docs.txt")));
    assertEquals(Look.Tone.DIMMED, person.row("Add a discount", "Run 2").look().tone());

    var buttons = person.wasTold("1 file restored, 2 deleted").buttons();
    choose(buttons, "Edit Undone Prompt");
    assertEquals(List.of("\u001b[200~Add a discount\u001b[201~"), person.typed);
    person.reviews(review -> assertEquals("Undo This", review.preview().verb()));
    choose(buttons, "Undo This");
    assertEquals(both, sandbox.read("cart.txt"));
    assertEquals(1, person.tabs.size());
    assertTrue(sandbox.resumed(person.tabs.get(0)).contains("The docs are written."));
  }

  @Test
  public void theUndonePromptIsCopiedOnceTheTabIsClosed() {
    person.reviews(review -> {});
    rollBackEverything();
    person.tabs.clear();
    choose(person.wasTold("1 file restored, 2 deleted").buttons(), "Edit Undone Prompt");
    assertEquals(List.of(), person.typed);
    assertEquals("Add a discount", person.clipboard);
    person.wasTold("copied");
  }

  @Test
  public void aProjectThatWasOpenedThroughASymlinkIsRefreshedThere() {
    sandbox.shell("ln -s shop ../link");
    var link = sandbox.home.resolve("link");
    try (var linked =
        new Workspace(
            link.toString(), person, () -> new ProcessBuilder(sandbox.program.toString()))) {
      person.reviews(review -> assertEquals(1, review.preview().files().size()));
      var actions = new Actions(linked);
      actions.run(actions.flow("restoreFile", new Point(null, "run:1")).withPath("cart.txt"));
    }
    assertEquals(CART, sandbox.read("cart.txt"));
    assertEquals(
        Set.of(link.resolve("cart.txt"), sandbox.project.resolve("cart.txt")), person.refreshed);
  }

  @Test
  public void aConflictIsLeftAloneAndNamed() {
    sandbox.write("cart.txt", CART.replace("items", "my items"));
    person.reviews(review -> assertTrue(review.isConflict("cart.txt")));
    rollBackEverything();
    assertEquals(CART.replace("items", "my items"), sandbox.read("cart.txt"));
    assertEquals(NoticeLevel.WARNING, person.wasTold("Not restored: cart.txt").level());
  }

  @Test
  public void aPreviewThatWentStaleIsShownAgainWithItsTicks() {
    person.reviews(
        review -> {
          review.tick("notes.txt", false);
          sandbox.write("cart.txt", sandbox.read("cart.txt") + "late\n");
        });
    person.reviews(
        review -> {
          assertEquals("docs\n", sandbox.read("docs.txt"));
          assertTrue(review.sheet().message().startsWith("Files changed after the last preview"));
        });
    rollBackEverything();
    assertEquals(CART + "late\n", sandbox.read("cart.txt"));
    assertEquals("notes\n", sandbox.read("notes.txt"));
  }

  @Test
  public void unsavedEditsAreSavedOnlyWithConsent() {
    var before = sandbox.read("cart.txt");
    person.buffers.put(sandbox.project.resolve("cart.txt"), before + "typed\n");
    person.buffers.put(sandbox.project.resolve("other.txt"), "not at stake\n");
    person.cancels();
    assertThrows(CancellationException.class, this::rollBackEverything);
    assertEquals(before, sandbox.read("cart.txt"));

    person.answers("Save 1 file first?", Map.of());
    person.reviews(review -> assertEquals(List.of(), review.preview().unsaved()));
    rollBackEverything();
    assertEquals(CART + "typed\n", sandbox.read("cart.txt"));
    assertNull(sandbox.read("other.txt"));
  }

  @Test
  public void anotherEditorsUnsavedEditsStopIt() {
    try (var other =
        new Workspace(
            person.workspace.folder,
            person,
            () -> new ProcessBuilder(sandbox.program.toString()))) {
      other.documents.unsaved(Set.of(sandbox.project.resolve("docs.txt")));
      other.documents.flush();
      other.request(Methods.SESSIONS, SessionsParams.of(other.folder));
      assertEquals(
          "Another editor has unsaved edits in docs.txt. Save them first.",
          assertThrows(Failure.class, this::rollBackEverything).explanation());
    }
    assertEquals("docs\n", sandbox.read("docs.txt"));
  }

  @Test
  public void anActiveRunDisablesTheMenuAndAnOlderMenuAsksWhetherItHasStopped() {
    var older = person.row("Add a discount", "Run 1");
    agent.prompt("Keep going");
    assertEquals(
        "The agent is still working",
        person.row("Add a discount", "Run 1").menu().get().get(0).disabled());
    person.answers("Has the agent stopped?", Map.of());
    person.reviews(review -> assertEquals(2, review.preview().files().size()));
    choose(older, "Roll Back to Just After This");
    assertNull(sandbox.read("docs.txt"));
  }

  @Test
  public void oneFileOrOneStepGoesBackWithoutMovingTheConversation() {
    person.reviews(review -> assertFalse(review.preview().movesHead()));
    choose(person.row("Add a discount", "Run 2", "Bash", "notes.txt"), "Restore This File");
    person.reviews(review -> assertEquals("Revert", review.preview().verb()));
    choose(person.row("Add a discount", "Run 1", "Write"), "Revert Only This Step");
    assertEquals(
        Arrays.asList(CART, "docs\n", null),
        Stream.of("cart.txt", "docs.txt", "notes.txt").map(sandbox::read).toList());
    assertEquals(List.of(), person.tabs);
  }

  @Test
  public void theStepsSinceACommitAreListedAndTheCommitCanBeUndone() {
    var lists = new Lists(person.workspace, person.actions);
    Person.find(lists.steps(), "Write cart.txt").open().run();
    assertEquals(List.of("cart.txt"), person.diffs.stream().map(Sides::path).toList());

    sandbox.shell("git config user.name Test && git config user.email test@example.invalid");
    agent
        .prompt("Commit")
        .shell("git add -A && git commit -qm 'Discount and docs'")
        .stop("Committed.");
    assertEquals(1, lists.steps().size());
    person.reviews(review -> assertEquals("Revert Commit", review.preview().verb()));
    person.actions.run(person.actions.flow("undoCommit"));
    assertEquals(CART, sandbox.read("cart.txt"));
    assertEquals(List.of(), person.wasTold("with a new commit").buttons());
  }

  @Test
  public void changesAndDetailsCanBeLookedAt() {
    choose(person.row("Add a discount"), "Step Through Changes");
    assertEquals(
        List.of("cart.txt", "docs.txt", "notes.txt"),
        person.diffs.stream().map(Sides::path).toList());
    assertNull(person.diffs.get(1).before());
    choose(person.row("Add a discount", "Run 1", "Write"), "Compare With Now");
    assertEquals(List.of("docs.txt", "notes.txt"), person.diffs.stream().map(Sides::path).toList());
    choose(person.row("Add a discount"), "Show Details");
    assertTrue(person.text, person.text.contains("    The docs are written."));
  }
}
