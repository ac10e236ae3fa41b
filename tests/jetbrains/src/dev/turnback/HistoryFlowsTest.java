package dev.turnback;

import static dev.turnback.support.Until.until;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.turnback.model.Node;
import dev.turnback.protocol.Action;
import dev.turnback.protocol.ActionKind;
import dev.turnback.protocol.EventAction;
import dev.turnback.protocol.NoticeLevel;
import dev.turnback.protocol.PreparedRequest;
import dev.turnback.protocol.RequestInput;
import dev.turnback.support.Agent;
import dev.turnback.support.Person;
import dev.turnback.views.HistoryList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.Rule;
import org.junit.Test;

/** The history's list, export, upkeep and prepared requests, without the platform. */
public final class HistoryFlowsTest {
  @Rule public final Person person = new Person();

  @Test
  public void aJumpBeyondTheLoadedEventsListsFromThere() {
    person.recordReplies(230);
    var list = new HistoryList(person.workspace, person.actions);
    list.set("type", List.of("reply"));
    until("all replies", () -> list.roots().toString().endsWith("Reply 30, 30 older events…]"));

    var ids = list.locate(220);
    var rows = list.roots();
    assertEquals(
        List.of("220 newer events…", "Reply 9"),
        rows.subList(0, 2).stream().map(Node::toString).toList());
    assertEquals(List.of(rows.get(1).id()), ids);
    rows.get(0).open().run();
    assertEquals(211, list.roots().size());
  }

  @Test
  public void aPreparedRequestAsksFirstAndCarriesTheAnswer() {
    Agent.afterTwoRuns(person.sandbox);
    var request =
        PreparedRequest.of("turnback/mark", new JsonObject())
            .withConfirm("Mark it?")
            .withInput(RequestInput.of("A name", "", "message"));
    var menu =
        person.actions.menu(
            List.of(
                EventAction.of(Action.of(ActionKind.REQUEST, "Mark"), false).withRequest(request)),
            null);
    person.cancels();
    assertThrows(CancellationException.class, () -> Person.choose(menu, "Mark"));
    assertEquals(3, person.row("Add a discount", "Run 2").children().get().size());

    person.answers("Mark", Map.of("", "Halfway"));
    Person.choose(menu, "Mark");
    assertTrue(person.sandbox.turnback("timeline").contains("Halfway"));
  }

  @Test
  public void anExportFollowsTheFilterAndMasksSecretsUnlessToldNotTo() {
    Agent.afterTwoRuns(person.sandbox).prompt("Log in with password=hunter2hunter2").stop("Done.");
    var list = new HistoryList(person.workspace, person.actions);
    list.set("text", "password");
    Supplier<String> export =
        () -> {
          list.export();
          return person.sandbox.read(
              person.wasTold("Saved as ").text().replaceFirst(".*Saved as ~", ".."));
        };
    person.answers("Export History", Map.of());
    var masked = export.get();
    assertEquals(
        List.of(true, false, false),
        Stream.of("Log in with", "hunter2", "Write the docs").map(masked::contains).toList());
    person.answers(
        "Export History",
        Map.of("Format", "JSON", "Contents", "Keep Secrets, and leave out ignored files' content"));
    assertTrue(JsonParser.parseString(export.get()).toString().contains("hunter2hunter2"));
  }

  @Test
  public void forgettingAsksFirstAndThenTakesTheSessionAway() {
    Agent.afterTwoRuns(person.sandbox);
    var list = new HistoryList(person.workspace, person.actions);
    until("the history to be indexed", () -> list.roots().toString().contains("Write cart.txt"));
    var edit = Person.find(list.roots(), "Write cart.txt");
    person.cancels();
    assertThrows(CancellationException.class, () -> Person.choose(edit, "Forget Session"));
    assertEquals(1, person.timeline.roots().size());

    person.answers("Forget this session?", Map.of());
    Person.choose(edit, "Forget Session");
    assertEquals(List.of(), person.timeline.roots());
  }

  @Test
  public void freeingSpaceFirstSaysWhatTakesTheRoom() {
    Agent.afterTwoRuns(person.sandbox);
    person.expects(
        question -> assertTrue(question.detail(), question.detail().contains("In use:\n• ")));
    person.actions.run(person.actions.flow("freeSpace"));
    assertEquals(
        List.of(NoticeLevel.INFORMATION), person.told.stream().map(Person.Told::level).toList());
  }

  @Test
  public void aCopiedSealHoldsAndAnotherDoesNot() {
    Agent.afterTwoRuns(person.sandbox);
    person.actions.run(person.actions.flow("verify"));
    var buttons = person.wasTold("The ledger is whole").buttons();
    Person.choose(buttons, "Copy Seal");
    var seal = person.clipboard;
    var other = seal.substring(0, seal.length() - 1) + (seal.endsWith("0") ? "1" : "0");
    for (var typed : List.of(seal, other)) {
      person.answers("Verify History", Map.of("Seal", typed));
      Person.choose(buttons, "Check an Earlier Seal");
    }
    assertEquals(
        List.of(NoticeLevel.INFORMATION, NoticeLevel.ERROR),
        person.told.stream().map(Person.Told::level).toList());
  }
}
