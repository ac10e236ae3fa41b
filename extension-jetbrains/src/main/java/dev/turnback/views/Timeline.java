package dev.turnback.views;

import dev.turnback.model.Command;
import dev.turnback.model.Look;
import dev.turnback.model.Node;
import dev.turnback.model.Point;
import dev.turnback.model.Sides;
import dev.turnback.model.Words;
import dev.turnback.protocol.Checkpoint;
import dev.turnback.protocol.CheckpointParams;
import dev.turnback.protocol.CheckpointsParams;
import dev.turnback.protocol.DiffParams;
import dev.turnback.protocol.FileChange;
import dev.turnback.protocol.Methods;
import dev.turnback.protocol.Page;
import dev.turnback.protocol.Row;
import dev.turnback.protocol.Run;
import dev.turnback.protocol.RunsParams;
import dev.turnback.protocol.Session;
import dev.turnback.protocol.SessionsParams;
import dev.turnback.protocol.TranscriptParams;
import dev.turnback.workspace.Actions;
import dev.turnback.workspace.Workspace;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import java.util.function.Function;

/**
 * The tree of sessions, runs and checkpoints. A long list shows its newest part, and one row for
 * the rest.
 */
public final class Timeline {
  private static final int SESSIONS_AT_ONCE = 50;
  private static final int ROWS_AT_ONCE = 200;

  /** What a row stands for. A session's own point has no checkpoint. */
  public record Place(Session session, Point point) {
    boolean isCheckpoint() {
      return point.checkpoint() != null && !point.checkpoint().startsWith("run:");
    }
  }

  /** What {@link #describe} goes by: a checkpoint, or else a summary. It outlasts a reload. */
  public record Selection(Point checkpoint, String summary) {
    public static Selection of(Node node) {
      return node.subject() instanceof Place place && place.isCheckpoint()
          ? new Selection(place.point(), null)
          : new Selection(null, node.look().tooltip());
    }
  }

  private final Workspace workspace;
  private final Actions actions;
  private final AtomicInteger sessionsShown = new AtomicInteger(SESSIONS_AT_ONCE);

  /** By the id of a list's parent: where it starts. That stays put while the list grows. */
  private final Map<String, Integer> firstShown = new ConcurrentHashMap<>();

  public Timeline(Workspace workspace, Actions actions) {
    this.workspace = workspace;
    this.actions = actions;
  }

  public List<Node> roots() {
    var listed = Listed.read(this::sessions, 0, sessionsShown.get());
    var nodes = new ArrayList<Node>();
    listed.items().forEach(session -> nodes.add(session(session, nodes.isEmpty())));
    if (nodes.size() < listed.total()) {
      Runnable widen = () -> sessionsShown.updateAndGet(shown -> shown * 2);
      nodes.add(
          Listed.more(workspace, "more", listed.total() - nodes.size(), "older session", widen));
    }
    return nodes;
  }

  /** The ids of the rows down to a point, all of which are listed from now on. */
  public List<String> locate(Point point) {
    var way = wayTo(point.session(), point.checkpoint());
    var session = way.remove(0);
    var sessions = Listed.all(this::sessions).stream().map(Session::id);
    sessionsShown.accumulateAndGet(sessions.toList().indexOf(session) + 1, Math::max);
    var ids = new ArrayList<>(List.of(session));
    for (var part : way) {
      var parent = ids.get(ids.size() - 1);
      firstShown.put(parent, 0);
      ids.add(parent + "/" + part);
    }
    return ids;
  }

  /** The server's ids, from the session down. */
  private List<String> wayTo(String session, String checkpoint) {
    if (checkpoint == null) {
      return new ArrayList<>(List.of(session));
    }
    var params = CheckpointParams.of(workspace.folder, checkpoint).withSession(session);
    var detail = workspace.request(Methods.SHOW, params);
    var way = new ArrayList<>(List.of(detail.session(), "run:" + detail.run()));
    if (checkpoint.startsWith("run:")) {
      return way;
    }
    var container = detail.checkpoint().container();
    var above = container == null ? way : wayTo(detail.session(), container);
    above.add(detail.checkpoint().id());
    return above;
  }

  /** A row's text. That of a run or session may be long, so it waits for Show Details. */
  public String describe(Selection selection) {
    return selection.checkpoint() == null
        ? selection.summary()
        : workspace.request(Methods.TRANSCRIPT, transcriptOf(selection.checkpoint())).text();
  }

  private Node session(Session session, boolean expanded) {
    var place = new Place(session, new Point(session.id(), null));
    return row(session.id(), Look.aged(session.row(), session.updated()), session.row(), place)
        .withChildren(() -> runs(session), expanded);
  }

  private List<Node> runs(Session session) {
    return newest(
        session.id(),
        "run",
        page -> runs(session.id(), page),
        (run, last) -> run(session, run, last));
  }

  private Node run(Session session, Run run, boolean expanded) {
    var id = session.id() + "/" + run.id();
    var place = new Place(session, new Point(session.id(), run.id()));
    return row(id, Look.aged(run.row(), run.time()), run.row(), place)
        .withChildren(() -> checkpoints(id, place), expanded);
  }

  private List<Node> checkpoints(String parent, Place place) {
    return newest(
        parent,
        "checkpoint",
        page -> checkpoints(place.point(), page),
        (checkpoint, last) ->
            checkpoint(parent + "/" + checkpoint.id(), place.session(), checkpoint));
  }

  private Node checkpoint(String id, Session session, Checkpoint checkpoint) {
    var place = new Place(session, new Point(session.id(), checkpoint.id()));
    var look =
        Look.of(checkpoint.row())
            .withTooltip(checkpoint.row().tooltip() + "\n" + Words.fullTime(checkpoint.time()));
    var node =
        row(id, checkpoint.head() ? look.withTone(Look.Tone.HEAD) : look, checkpoint.row(), place)
            .withOpen(() -> actions.continueFrom(checkpoint.row(), place.point()));
    var isLeaf =
        checkpoint.children() == 0 && checkpoint.files().isEmpty() && checkpoint.gaps().isEmpty();
    return isLeaf ? node : node.withChildren(() -> under(id, place, checkpoint), false);
  }

  private List<Node> under(String id, Place place, Checkpoint checkpoint) {
    var nodes = new ArrayList<Node>();
    checkpoint
        .gaps()
        .forEach(gap -> nodes.add(new Node(id + "/gap/" + nodes.size(), Look.of(gap))));
    // A subagent's files are listed under the calls that changed them.
    if (checkpoint.children() > 0) {
      nodes.addAll(checkpoints(id, place));
      return nodes;
    }
    var files = files(place.point(), checkpoint);
    for (var file : files) {
      var look = Look.of(file, null);
      Runnable diff = () -> workspace.versions.show(checkpoint.row().label(), files, file);
      var restore = actions.flow("restoreFile", place.point()).withPath(file.path());
      var menu =
          List.of(new Command("Show Diff", diff), actions.command("Restore This File", restore));
      var node =
          new Node(
              id + "/file/" + file.path(),
              checkpoint.row().dimmed() ? look.withTone(Look.Tone.DIMMED) : look);
      nodes.add(node.withSubject(place).withOpen(diff).withMenu(() -> menu));
    }
    return nodes;
  }

  private Node row(String id, Look look, Row row, Place place) {
    return new Node(id, look)
        .withSubject(place)
        .withMenu(
            () -> {
              var menu = actions.menu(row, place.point());
              if (!place.isCheckpoint()) {
                menu.add(new Command("Step Through Changes", () -> stepThrough(place.point())));
              }
              menu.add(new Command("Show Details", () -> showDetails(row.label(), place.point())));
              return menu;
            });
  }

  private void showDetails(String label, Point point) {
    var transcript =
        workspace.read("Reading the transcript", Methods.TRANSCRIPT, transcriptOf(point));
    workspace.ide.showText(label, transcript.text());
  }

  /** With no checkpoint, of the whole session. */
  private TranscriptParams transcriptOf(Point point) {
    return TranscriptParams.of(workspace.folder, point.session())
        .withCheckpoint(point.checkpoint())
        .withTimeZone(Words.timeZone());
  }

  /** Every change in turn, as one chain in the diff viewer. */
  private void stepThrough(Point point) {
    var steps =
        workspace.ide.withProgress(
            progress -> {
              progress.begin("Collecting the changes", false);
              return steps(point);
            });
    if (steps.isEmpty()) {
      workspace.ide.tell("No file was changed there.");
    } else {
      workspace.ide.showDiffs(steps, 0);
    }
  }

  private List<Sides> steps(Point parent) {
    var steps = new ArrayList<Sides>();
    if (parent.checkpoint() == null) {
      for (var run : Listed.all(page -> runs(parent.session(), page))) {
        steps.addAll(steps(new Point(parent.session(), run.id())));
      }
      return steps;
    }
    for (var checkpoint : Listed.all(page -> checkpoints(parent, page))) {
      var point = new Point(parent.session(), checkpoint.id());
      steps.addAll(
          checkpoint.children() > 0
              ? steps(point)
              : workspace.versions.pages(
                  checkpoint.row().label(), files(point, checkpoint), "Before", "After"));
    }
    return steps;
  }

  /** {@code draw} is also told whether the item is the last. */
  private <T> List<Node> newest(
      String parent,
      String noun,
      Function<Page, Listed<T>> list,
      BiFunction<T, Boolean, Node> draw) {
    if (!firstShown.containsKey(parent)) {
      firstShown.putIfAbsent(
          parent, Math.max(0, list.apply(Page.of().withLimit(1)).total() - ROWS_AT_ONCE));
    }
    int first = firstShown.get(parent);
    var items = Listed.read(list, first, Integer.MAX_VALUE).items();
    var nodes = new ArrayList<Node>();
    if (first > 0) {
      Runnable widen = () -> firstShown.put(parent, Math.max(0, first - ROWS_AT_ONCE));
      nodes.add(Listed.more(workspace, parent + "/more", first, "earlier " + noun, widen));
    }
    for (var index = 0; index < items.size(); index++) {
      nodes.add(draw.apply(items.get(index), index == items.size() - 1));
    }
    return nodes;
  }

  private List<FileChange> files(Point point, Checkpoint checkpoint) {
    if (checkpoint.files().size() >= checkpoint.diff().files()) {
      return checkpoint.files();
    }
    var params = DiffParams.of(workspace.folder, point.checkpoint()).withSession(point.session());
    return workspace.request(Methods.DIFF, params).files();
  }

  private Listed<Session> sessions(Page page) {
    var answer =
        workspace.request(Methods.SESSIONS, SessionsParams.of(workspace.folder).withPage(page));
    return new Listed<>(answer.sessions(), answer.total());
  }

  private Listed<Run> runs(String session, Page page) {
    var params = RunsParams.of(workspace.folder).withSession(session);
    var answer = workspace.request(Methods.RUNS, params.withPage(page));
    return new Listed<>(answer.runs(), answer.total());
  }

  private Listed<Checkpoint> checkpoints(Point parent, Page page) {
    var params =
        CheckpointsParams.of(workspace.folder, parent.session(), parent.checkpoint())
            .withSkipSessionEnds(true);
    var answer = workspace.request(Methods.CHECKPOINTS, params.withPage(page));
    return new Listed<>(answer.checkpoints(), answer.total());
  }
}
