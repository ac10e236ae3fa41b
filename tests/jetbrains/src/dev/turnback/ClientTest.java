package dev.turnback;

import static dev.turnback.support.Until.until;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertNotEquals;
import static org.junit.Assert.assertNotNull;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import dev.turnback.client.Failure;
import dev.turnback.client.Json;
import dev.turnback.client.Progress;
import dev.turnback.model.Command;
import dev.turnback.model.Point;
import dev.turnback.protocol.CheckpointParams;
import dev.turnback.protocol.CheckpointsParams;
import dev.turnback.protocol.DialogParams;
import dev.turnback.protocol.ErrorCode;
import dev.turnback.protocol.FolderParams;
import dev.turnback.protocol.Form;
import dev.turnback.protocol.GoBack;
import dev.turnback.protocol.Icon;
import dev.turnback.protocol.ImportParams;
import dev.turnback.protocol.Methods;
import dev.turnback.protocol.RecordText;
import dev.turnback.protocol.Row;
import dev.turnback.protocol.Status;
import dev.turnback.support.Agent;
import dev.turnback.support.Person;
import dev.turnback.support.Sandbox;
import dev.turnback.views.Timeline;
import java.awt.EventQueue;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.Rule;
import org.junit.Test;

/** The connection, against the real server. */
public final class ClientTest {
  private static final Progress CANCELLED =
      new Progress() {
        @Override
        public boolean isCancelled() {
          return true;
        }
      };

  @Rule public final Person person = new Person();
  private final Sandbox sandbox = person.sandbox;

  private Status status() {
    return person.workspace.request(Methods.STATUS, FolderParams.of(person.workspace.folder));
  }

  @Test
  public void textOfAnyScriptAndLengthCrossesTheWire() {
    var prompt = "größe 日本語 🛒 ".repeat(20_000);
    person.workspace.request(
        Methods.RECORD_PROMPT, RecordText.of(person.workspace.folder, "one", prompt));
    Person.choose(person.row("größe", "Run 1", "größe"), "Copy Output");
    assertEquals(prompt.strip(), person.clipboard.strip());
  }

  @Test
  public void aRefusalHasItsCodeAndTheNextStep() {
    var params = CheckpointParams.of(person.workspace.folder, "nowhere");
    var failure = assertThrows(Failure.class, () -> person.workspace.request(Methods.SHOW, params));
    assertTrue(failure.is(ErrorCode.NOT_FOUND));
    assertTrue(failure.explanation().endsWith(". " + failure.refusal().hint()));
  }

  @Test
  public void aRequestOnTheUiThreadIsRefused() {
    var error =
        assertThrows(
            java.lang.reflect.InvocationTargetException.class,
            () -> EventQueue.invokeAndWait(this::status));
    assertEquals("turnback/status would block the UI thread", error.getCause().getMessage());
  }

  @Test
  public void aCancelledRequestLeavesTheConnectionWorking() {
    var daemon = status().pid();
    sandbox.shell("kill -STOP " + daemon);
    try {
      assertThrows(
          CancellationException.class,
          () ->
              person.workspace.server.request(
                  Methods.IMPORT, ImportParams.of(person.workspace.folder), CANCELLED));
    } finally {
      sandbox.shell("kill -CONT " + daemon);
    }
    assertEquals(daemon, status().pid());
  }

  @Test
  public void aStepThatIsCancelledTooLateStillGivesItsAnswer() {
    var params = DialogParams.of(person.workspace.folder).withFlow("createCheckpoint");
    var dialog = person.workspace.server.request(Methods.DIALOG, params, CANCELLED);
    assertNotNull(dialog.question());
  }

  @Test
  public void afterTheDaemonDiesItComesBackWatchingAndKnowsWhatIsUnsaved() {
    var agent = Agent.afterTwoRuns(sandbox);
    var daemon = status().pid();
    var cart = sandbox.project.resolve("cart.txt");
    person.workspace.documents.unsaved(Set.of(cart));
    person.workspace.documents.flush();
    var bridges = Sandbox.bridges();

    ProcessHandle.of(daemon).orElseThrow().destroyForcibly();

    until("a new connection, unasked", () -> !bridges.containsAll(Sandbox.bridges()));
    assertNotEquals(daemon, status().pid());
    var request = GoBack.of(person.workspace.folder, Form.REVERT).withCheckpoint("run:1");
    assertEquals(
        List.of(cart.toString()), person.workspace.request(Methods.PREVIEW, request).unsaved());
    agent.prompt("Carry on");
    until(
        "the new run to be announced", () -> person.actions.recording.state().equals("recording"));
  }

  @Test
  public void savesThatAFormatterRewroteDoNotHoldUpTheLaterOnes() {
    var documents = person.workspace.documents;
    var cart = sandbox.project.resolve("cart.txt");
    sandbox.write("cart.txt", "formatted\n");
    // A full wait for each of these would take minutes.
    IntStream.range(0, 100).forEach(number -> documents.saved(cart, "typed\n", "\n", UTF_8));
    documents.unsaved(Set.of(cart));
    var flushed = CompletableFuture.runAsync(documents::flush);
    until("every save to be reported", flushed::isDone);

    new Agent(sandbox).prompt("Tidy").write("cart.txt", "tidy\n").stop("Tidied.");
    var request = GoBack.of(person.workspace.folder, Form.REVERT).withCheckpoint("run:1");
    assertEquals(
        List.of(cart.toString()), person.workspace.request(Methods.PREVIEW, request).unsaved());
  }

  @Test
  public void aProgramThatCannotStartIsNamedWithItsLastWords() {
    var real = sandbox.program;
    sandbox.program =
        sandbox.addProgram("broken", "#!/bin/sh\necho 'no such library' >&2\nexit 1\n");
    try {
      assertEquals(
          "Could not start Turnback: no such library. Check the program in Settings | Tools |"
              + " Turnback.",
          assertThrows(Failure.class, this::status).explanation());
      assertEquals("not connected", person.actions.recording.state());
    } finally {
      sandbox.program = real;
    }
    until("the retry to connect", () -> person.actions.recording.state().equals("off"));
  }

  @Test
  public void aNewerServersValuesAndFieldsAreTolerated() {
    var row =
        Json.GSON.fromJson(
            """
            {"label": "x", "description": "", "tooltip": "", "icon": "rocket", "dimmed": false, "glow": 3,
             "actions": [{"kind": "teleport", "label": "Teleport"}, {"kind": "redo", "label": "Undo This"}]}\
            """,
            Row.class);
    assertEquals(Icon.UNRECOGNISED, row.icon());
    assertEquals(
        List.of("Undo This"),
        person.actions.menu(row, new Point("s", "c")).stream().map(Command::label).toList());
  }

  @Test
  public void aLongListShowsItsNewestRowsUntilOneIsLocated() {
    var folder = person.workspace.folder;
    person.recordReplies(205);
    var run = person.row("Talk", "Run 1");
    var rows = run.children().get();
    assertEquals(
        List.of(201, "6 earlier checkpoints…", "Reply 204"),
        List.of(rows.size(), rows.get(0).toString(), rows.get(200).toString()));

    var session = ((Timeline.Place) run.subject()).session().id();
    var first =
        person
            .workspace
            .request(Methods.CHECKPOINTS, CheckpointsParams.of(folder, session, "run:1"))
            .checkpoints()
            .get(0);
    assertEquals(
        List.of(session, run.id(), run.id() + "/" + first.id()),
        person.timeline.locate(new Point(null, first.id())));
    assertEquals(206, run.children().get().size());
  }
}
