package dev.turnback.workspace;

import dev.turnback.model.Command;
import dev.turnback.model.Point;
import dev.turnback.model.Words;
import dev.turnback.protocol.ActionKind;
import dev.turnback.protocol.BlameParams;
import dev.turnback.protocol.DialogParams;
import dev.turnback.protocol.EventAction;
import dev.turnback.protocol.Methods;
import dev.turnback.protocol.NoticeLevel;
import dev.turnback.protocol.Question;
import dev.turnback.protocol.Row;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;

/** Menus and commands, which begin the server's flows. docs/protocol.md lists their names. */
public final class Actions {
  public final Workspace workspace;
  public final Recording recording;

  private final Dialogs dialogs;
  private final AtomicBoolean continuing = new AtomicBoolean();

  public Actions(Workspace workspace) {
    this.workspace = workspace;
    recording = new Recording(workspace);
    dialogs = new Dialogs(workspace);
  }

  public DialogParams flow(String name) {
    return workspace.dialogParams().withFlow(name);
  }

  public DialogParams flow(String name, Point point) {
    return flow(name).withSession(point.session()).withCheckpoint(point.checkpoint());
  }

  /** Blocks until the flow ends. */
  public void run(DialogParams flow) {
    dialogs.run(flow);
  }

  public Command command(String label, DialogParams flow) {
    return new Command(label, () -> run(flow));
  }

  /** Asks a question of the plugin's own, and returns the answers. */
  public Map<String, String> ask(Question question) {
    var open = new OpenQuestion(workspace, question, Map.of());
    workspace.ide.ask(open);
    return open.submit();
  }

  public List<Command> menu(Row row, Point point) {
    var menu = new ArrayList<Command>();
    for (var action : row.actions()) {
      var startsGroup =
          action.kind() == ActionKind.CONTINUE || action.kind() == ActionKind.COPY_OUTPUT;
      if (startsGroup && !menu.isEmpty()) {
        menu.add(Command.SEPARATOR);
      }
      var offered = EventAction.of(action, false).withSession(point.session());
      command(offered.withCheckpoint(point.checkpoint()), null).ifPresent(menu::add);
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
      if (action.disabled() != null) {
        var text = action.label() + " is not available. " + Words.sentence(action.disabled());
        workspace.ide.tell(NoticeLevel.WARNING, text, List.of());
      } else if (continuing.compareAndSet(false, true)) {
        // A held Enter key makes one session, not many.
        try {
          run(flow("continue", point));
        } finally {
          continuing.set(false);
        }
      }
    }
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
        NoticeLevel.INFORMATION,
        said,
        menu(author.actions(), null).stream().filter(it -> it.disabled() == null).toList());
  }

  /** Empty for an action of a newer server. */
  private Optional<Command> command(EventAction offered, String lane) {
    var action = offered.action();
    if (action.kind() == ActionKind.UNRECOGNISED) {
      return Optional.empty();
    }
    var point = new Point(offered.session(), offered.checkpoint());
    var flow =
        flow(action.kind().wireName(), point)
            .withBefore(offered.before())
            .withLabel(action.label())
            .withLane(action.kind() == ActionKind.REVERT ? offered.lane() : lane)
            .withRequest(offered.request());
    Runnable work =
        action.kind() == ActionKind.REVEAL ? () -> workspace.ide.reveal(point) : () -> run(flow);
    return Optional.of(new Command(action.label(), action.disabled(), work));
  }
}
