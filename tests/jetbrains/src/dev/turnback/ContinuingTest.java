package dev.turnback;

import static dev.turnback.support.Person.choose;
import static dev.turnback.support.Until.until;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertNull;
import static org.junit.Assert.assertTrue;

import dev.turnback.model.Node;
import dev.turnback.model.Sides;
import dev.turnback.protocol.Colour;
import dev.turnback.protocol.Launch;
import dev.turnback.support.Agent;
import dev.turnback.support.Checklist;
import dev.turnback.support.Person;
import dev.turnback.support.Sandbox;
import dev.turnback.views.HistoryList;
import dev.turnback.views.Lists;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.Before;
import org.junit.Rule;
import org.junit.Test;

/** New sessions and lanes. Each tab's command is really run, up to the agent's own program. */
public final class ContinuingTest {
  private static final String SESSION = "Add a discount";
  private static final String HOSTILE = "it's $(touch pwned) `id` \\ \"x\"\n\ttab \u001b[201~ é";

  @Rule public final Person person = new Person();
  private final Sandbox sandbox = person.sandbox;

  @Before
  public void record() {
    Agent.afterTwoRuns(sandbox);
  }

  private Node lane(String name) {
    return Person.find(new Lists(person.workspace, person.actions).lanes(), name);
  }

  private static String last(List<String> words) {
    return words.get(words.size() - 1);
  }

  @Test
  public void withoutATerminalTheCopiedCommandRunsExactlyTheLaunch() {
    person.hasTerminal = false;
    person.answers(
        "Continue With Another Agent",
        Map.of(
            "Who continues",
            "Claude Code, a fresh session from a brief",
            "Start",
            "Send a First Prompt…",
            "First prompt",
            HOSTILE));
    choose(person.row(SESSION, "Run 1"), "Continue With Another Agent");
    person.wasTold("was copied");

    assertFalse(person.clipboard, person.clipboard.matches("(?s).*[\t\u001b].*"));
    var said =
        sandbox.launch(
            Launch.of(
                "", List.of("sh", "-c", person.clipboard), sandbox.home.toString(), Map.of()));
    assertEquals(sandbox.project.toString(), said.get(0));
    assertTrue(last(said), last(said).contains(HOSTILE));
    assertNull(sandbox.read("pwned"));
  }

  @Test
  public void aReplaySendsTheEditedPromptOnceEvenIfTheTabIsRestored() {
    person.fills(
        open -> {
          var question = open.question();
          assertEquals("Write the docs", question.fields().get(3).value());
          Person.answer(open, "Lane and branch", "again");
          Person.answer(open, "Prompts", "Edit the Prompt…");
          Person.answer(open, "Prompt", HOSTILE);
        });
    choose(person.row(SESSION, "Run 2", "Write the docs"), "Replay From Here");

    var said = sandbox.launch(person.tabs.get(0));
    assertEquals(HOSTILE, last(said));
    assertTrue(sandbox.read(said.get(0) + "/cart.txt").contains("discounted"));
    assertNull(sandbox.read(said.get(0) + "/docs.txt"));
    assertEquals(List.of(), sandbox.launch(person.tabs.get(0)));
  }

  @Test
  public void aForkCanBeOpenedComparedLandedAndDeleted() {
    person.answers("Fork From Here", Map.of("Lane and branch", "trial"));
    choose(person.row(SESSION, "Run 1"), "Fork From Here");
    choose(person.wasTold("The lane trial is in").buttons(), "Open in New Window");
    assertEquals(person.opened.toString(), sandbox.launch(person.tabs.get(0)).get(0));

    sandbox.write(person.opened + "/idea.txt", "idea\n");
    choose(lane("trial"), "Show What Would Land");
    assertEquals(List.of("Summary", "idea.txt"), person.diffs.stream().map(Sides::path).toList());
    person.reviews(review -> assertEquals("Land", review.preview().verb()));
    choose(lane("trial"), "Land in This Folder");
    assertEquals("idea\n", sandbox.read("idea.txt"));

    person.answers("Lane Colour", Map.of("Colour", "Red"));
    choose(lane("trial"), "Change Lane Colour");
    assertEquals(Colour.RED, lane("trial").look().lane().colour());
    person.answers("Delete the lane trial?", Map.of());
    choose(lane("trial"), "Delete");
    assertFalse(Files.exists(person.opened));
  }

  @Test
  public void aSessionsEventReplaysItFromItsFirstPrompt() {
    var history = new HistoryList(person.workspace, person.actions);
    until(
        "the history to be indexed", () -> history.roots().toString().contains("Session started"));
    person.answers("Replay From Here", Map.of());
    choose(Person.find(history.roots(), "Session started"), "Replay This Session");
    choose(person.wasTold("The lane").buttons(), "Open in New Window");
    assertEquals(Agent.CART, sandbox.read(person.opened + "/cart.txt"));
    assertEquals("Write the docs", last(sandbox.launch(person.tabs.get(0))));
  }

  @Test
  public void theServerKeepsASelectionCoherentAndSaysWhy() {
    person.edits(
        draft -> {
          draft.tick(draft.sheet().entries().get(0).children().get(0).id(), false);
          assertTrue(draft.sheet().message(), draft.sheet().message().lines().count() > 1);
          draft.tick("run:1", false);
          assertEquals(
              List.of(false, true),
              draft.sheet().entries().stream().map(Checklist.Entry::ticked).toList());
          return "New Session";
        });
    choose(person.row(SESSION), "Edit Context");
    var transcript = sandbox.resumed(person.tabs.get(0));
    assertEquals(
        List.of(false, true),
        Stream.of("The discount is in.", "The docs are written.")
            .map(transcript::contains)
            .toList());
    assertEquals(2, person.timeline.roots().size());
  }

  @Test
  public void bisectOffersTheLastCommandAgain() {
    person.answers("Find the Step That Broke a Command", Map.of("Command", "make check"));
    choose(person.row(SESSION), "Find the Step That Broke a Command");
    person.answers("Find the Step That Broke a Command", Map.of());
    choose(person.row(SESSION), "Find the Step That Broke a Command");
    assertEquals("make check", last(person.tabs.get(1).argv()));
  }

  @Test
  public void bisectRunsTheServersOwnProgramWithTheCommandAsOneWord() {
    person.answers(
        "Find the Step That Broke a Command",
        Map.of("Command", "! grep -q 'items, discounted' cart.txt"));
    choose(person.row(SESSION), "Find the Step That Broke a Command");
    var tab = person.tabs.get(0);
    var logged = Stream.concat(Stream.of("sh", "-c", "\"$@\" >../said", "-"), tab.argv().stream());
    sandbox.launch(tab.withArgv(logged.toList()));
    assertTrue(sandbox.read("../said"), sandbox.read("../said").contains("+items, discounted"));
  }
}
