package dev.turnback.flows;

import dev.turnback.model.Command;
import dev.turnback.model.Point;
import dev.turnback.model.Question;
import dev.turnback.model.Words;
import dev.turnback.protocol.Action;
import dev.turnback.protocol.ActionKind;
import dev.turnback.protocol.BlameParams;
import dev.turnback.protocol.CheckpointParams;
import dev.turnback.protocol.EventAction;
import dev.turnback.protocol.Form;
import dev.turnback.protocol.Launch;
import dev.turnback.protocol.Methods;
import dev.turnback.protocol.NewLaneParams;
import dev.turnback.protocol.Row;
import dev.turnback.protocol.TranscriptParams;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** What each action does. Which ones a row has, and which are available, is the server's to say. */
public final class Actions {
  public final Diffs diffs;
  public final GoingBack goingBack;
  public final LaneFlows lanes;
  public final Recording recording;
  public final HistoryFlows history;
  public final Upkeep upkeep;

  private final Workspace workspace;
  private final Terminals terminals;
  private final Continuing continuing;
  private volatile String lastBisected = "";

  public Actions(Workspace workspace) {
    this.workspace = workspace;
    terminals = new Terminals(workspace);
    diffs = new Diffs(workspace);
    goingBack = new GoingBack(workspace, terminals, diffs);
    lanes = new LaneFlows(workspace, terminals, goingBack, diffs);
    continuing = new Continuing(workspace, terminals, lanes);
    recording = new Recording(workspace);
    upkeep = new Upkeep(workspace);
    history = new HistoryFlows(workspace, lanes);
  }

  /** An action of a newer server is left out. */
  public List<Command> menu(Row row, Point point) {
    var menu = new ArrayList<Command>();
    for (var action : row.actions()) {
      var startsGroup =
          action.kind() == ActionKind.CONTINUE || action.kind() == ActionKind.COPY_OUTPUT;
      if (startsGroup && !menu.isEmpty()) {
        menu.add(Command.SEPARATOR);
      }
      command(action, point, null).ifPresent(menu::add);
    }
    return menu;
  }

  /** {@code lane} names the lane that an action on a lane is about. */
  public List<Command> menu(List<EventAction> actions, String lane) {
    return actions.stream().flatMap(offered -> command(offered, lane).stream()).toList();
  }

  /** For a double click, which has no menu to say why it is not available. */
  public void continueFrom(Row row, Point point) {
    for (var action : row.actions()) {
      if (action.kind() != ActionKind.CONTINUE) {
        continue;
      }
      if (action.disabled() == null) {
        continuing.here(point);
      } else {
        workspace.ide.tell(
            Ide.Level.WARNING,
            action.label() + " is not available. " + Words.sentence(action.disabled()),
            List.of());
      }
    }
  }

  /** With no checkpoint, of the whole session. */
  public String transcript(Point point) {
    return workspace.request(Methods.TRANSCRIPT, transcriptOf(point)).text();
  }

  public void showDetails(String label, Point point) {
    workspace.ide.showText(
        label,
        workspace.read("Reading the transcript", Methods.TRANSCRIPT, transcriptOf(point)).text());
  }

  /** Says who wrote a line of {@code text}, which is the editor's. Lines count from 1. */
  public void explainLine(String path, String text, int line) {
    var blame =
        workspace.read(
            "Looking at the file's history",
            Methods.BLAME,
            BlameParams.of(workspace.folder, path).withText(text).withLine(line));
    if (blame.lines().isEmpty()) {
      workspace.ide.tell("Nothing is written on that line.");
      return;
    }
    var author = blame.authors().get(blame.lines().get(0).author());
    var said =
        Words.join(
            "\n", "Line " + line + ": " + author.label(), author.description(), author.prompt());
    workspace.ide.tell(
        Ide.Level.INFORMATION,
        said,
        menu(author.actions(), null).stream().filter(it -> it.disabled() == null).toList());
  }

  private Optional<Command> command(EventAction offered, String lane) {
    var action = offered.action();
    if (offered.request() != null) {
      return Optional.of(
          new Command(
              action.label(),
              action.disabled(),
              () -> history.send(action.label(), offered.request())));
    }
    var point = new Point(offered.session(), offered.checkpoint(), offered.before());
    return command(action, point, offered.lane()).or(() -> lanes.command(action, lane));
  }

  /** A revert changes {@code revertIn}. With null, the server chooses the lane. */
  private Optional<Command> command(Action action, Point point, String revertIn) {
    var folder = workspace.folder;
    Runnable work =
        switch (action.kind()) {
          case ROLLBACK -> () -> goingBack.start(goingBack.request(Form.ROLLBACK, point));
          case ROLLBACK_BEFORE ->
              () -> goingBack.start(goingBack.request(Form.ROLLBACK, point).withBefore(true));
          case REVERT ->
              () -> goingBack.start(goingBack.request(Form.REVERT, point).withLane(revertIn));
          case RESTORE_EXACT -> () -> goingBack.start(goingBack.request(Form.EXACT, point));
          case REDO -> () -> goingBack.redo(point);
          case END_RUN -> () -> goingBack.endRun(point.session(), null);
          case CONTINUE -> () -> continuing.here(point);
          case CONTINUE_WITH -> () -> continuing.withAnotherAgent(point);
          case FORK -> () -> continuing.fork(point);
          case REPLAY -> () -> continuing.replay(point);
          case NEW_LANE ->
              () ->
                  lanes.make(
                      NewLaneParams.of(folder)
                          .withSession(point.session())
                          .withCheckpoint(point.checkpoint())
                          .withBefore(point.before()));
          case EDIT_CONTEXT -> () -> editContext(point.session());
          case COMPACT -> () -> compact(point.session());
          case BISECT -> () -> bisect(point.session());
          case COPY_OUTPUT ->
              () ->
                  workspace.ide.copy(
                      workspace
                          .request(
                              Methods.SHOW,
                              CheckpointParams.of(folder, point.checkpoint())
                                  .withSession(point.session()))
                          .output());
          case SHOW_CHANGES -> () -> diffs.showChanges(point, null);
          case COMPARE_WITH_NOW -> () -> diffs.showChanges(point, "now");
          case REVEAL -> () -> workspace.ide.reveal(point);
          case EXPORT -> () -> history.exportSession(point.session());
          default -> null;
        };
    return Optional.ofNullable(work).map(it -> new Command(action.label(), action.disabled(), it));
  }

  private void compact(String session) {
    terminals.confirmRestart(session);
    terminals.startOnce(session, ownProgram("Compact", "compact", session, "--resume"));
  }

  private void editContext(String session) {
    var result = new ContextDraft(workspace, session).use(terminals);
    if (result.session().equals(session)) {
      workspace.ide.tell(
          "The context is now " + result.label() + ".",
          new Command("Redo", () -> goingBack.redo(new Point(session, result.checkpoint()))));
    }
    if (result.launch() != null) {
      terminals.resume(result.session(), result.launch());
    }
  }

  private void bisect(String session) {
    var command =
        new Question.Field(Question.Kind.LINE, "Command", "npm test", lastBisected).required();
    workspace.ide.ask(
        new Question(
            "Find the Step That Broke a Command",
            "A shell command that fails now. It runs in a scratch lane, not in your folder.",
            "Find",
            command));
    lastBisected = command.value();
    terminals.runAndStay(
        ownProgram(
            "Bisect: " + command.value(),
            "bisect",
            "--session",
            session,
            "--shell",
            "--",
            command.value()));
  }

  /** These run in a terminal, because they need the person's environment. */
  private Launch ownProgram(String title, String... arguments) {
    var argv = Stream.concat(workspace.program.get().command().stream(), Stream.of(arguments));
    return Launch.of(title, argv.toList(), workspace.folder, Map.of());
  }

  private TranscriptParams transcriptOf(Point point) {
    return TranscriptParams.of(workspace.folder, point.session())
        .withCheckpoint(point.checkpoint())
        .withTimeZone(Words.timeZone());
  }
}
