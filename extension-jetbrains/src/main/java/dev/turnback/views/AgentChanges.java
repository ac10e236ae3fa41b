package dev.turnback.views;

import dev.turnback.model.Command;
import dev.turnback.model.Look;
import dev.turnback.model.Node;
import dev.turnback.model.Point;
import dev.turnback.protocol.ChangeKind;
import dev.turnback.protocol.DialogParams;
import dev.turnback.protocol.Icon;
import dev.turnback.protocol.Methods;
import dev.turnback.protocol.ReviewParams;
import dev.turnback.protocol.ReviewedFile;
import dev.turnback.protocol.ReviewedHunk;
import dev.turnback.protocol.ReviewedRun;
import dev.turnback.workspace.Actions;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;

/** The hunks that are left to review: their list, their menus, and the way from one to the next. */
public record AgentChanges(Actions actions) {
  /**
   * A file in an editor.
   *
   * @param unsaved its text, or null if that is saved
   * @param line the caret's, counted from 1
   */
  public record Open(String path, CharSequence unsaved, int line) {}

  public List<Node> rows() {
    var review = actions.workspace.request(Methods.REVIEW, params());
    var rows = new ArrayList<>(review.files().stream().map(this::row).toList());
    if (!rows.isEmpty()) {
      var runs = review.runs().stream().map(this::row).toList();
      rows.add(
          0, new Node("runs", Look.heading("By run", runs.size())).withChildren(() -> runs, false));
    }
    return rows;
  }

  /** From the top down, for the text as it is on screen. */
  public List<ReviewedHunk> hunksIn(Open file) {
    var text = file.unsaved() == null ? null : file.unsaved().toString();
    return hunks(params().withPath(file.path()).withText(text));
  }

  public List<Command> menu(String path, List<ReviewedHunk> hunks) {
    var ids = hunks.stream().map(ReviewedHunk::id).toList();
    var menu = new ArrayList<>(keepAndUndo(flow -> actions.flow(flow).withHunks(ids)));
    menu.add(new Command("Show What Was Here", () -> showPatch(path, ids)));
    return menu;
  }

  /** Runs a flow on the hunk that the caret is in. */
  public void atCaret(String flow, Open file) {
    var ids =
        hunksIn(file).stream()
            .filter(it -> it.line() <= file.line() && file.line() <= lastLine(it))
            .map(ReviewedHunk::id)
            .toList();
    if (ids.isEmpty()) {
      actions.workspace.ide.tell("Put the caret on a marked line first.");
    } else {
      actions.run(actions.flow(flow).withHunks(ids));
    }
  }

  /** After a file's last hunk comes the next file's first. {@code step} is 1 or -1. */
  public void goToHunk(Open from, int step) {
    var ide = actions.workspace.ide;
    for (var hunk : ahead(hunksIn(from), step)) {
      if ((hunk.line() - from.line()) * step > 0) {
        ide.openFile(Path.of(from.path()), hunk.line());
        return;
      }
    }
    var review = actions.workspace.request(Methods.REVIEW, params());
    var files = ahead(review.files().stream().filter(AgentChanges::hasLines).toList(), step);
    if (files.isEmpty()) {
      ide.tell(review.summary() + ".");
      return;
    }
    var here = files.stream().map(this::onDisk).toList().indexOf(Path.of(from.path()));
    var next = files.get((here + 1) % files.size());
    ide.openFile(onDisk(next), ahead(next.hunks(), step).get(0).line());
  }

  /** For a hunk that only removes lines, the line that followed them. */
  public static int lastLine(ReviewedHunk hunk) {
    return hunk.line() + Math.max(hunk.added(), 1) - 1;
  }

  private Node row(ReviewedFile file) {
    var hunks =
        file.hunks().stream()
            .map(
                it ->
                    row(
                        "hunk " + it.id(),
                        Look.of(it.label(), it.description(), null),
                        file,
                        List.of(it)))
            .toList();
    var look = Look.of(file.path(), file.description(), Icon.EDIT);
    return row("file " + file.path(), look, file, file.hunks()).withChildren(() -> hunks, false);
  }

  private Node row(String id, Look look, ReviewedFile file, List<ReviewedHunk> hunks) {
    Runnable open =
        hasLines(file)
            ? () -> actions.workspace.ide.openFile(onDisk(file), hunks.get(0).line())
            : () -> showPatch(file.file(), hunks.stream().map(ReviewedHunk::id).toList());
    return new Node(id, look).withOpen(open).withMenu(() -> menu(file.file(), hunks));
  }

  private Node row(ReviewedRun run) {
    var point = new Point(run.session(), run.checkpoint());
    return new Node("run " + point, Look.of(run.label(), run.description(), Icon.RUN))
        .withOpen(() -> actions.workspace.ide.reveal(point))
        .withMenu(() -> keepAndUndo(flow -> actions.flow(flow, point)));
  }

  private List<Command> keepAndUndo(Function<String, DialogParams> flow) {
    return List.of(
        actions.command("Keep", flow.apply("keepHunks")),
        actions.command("Undo", flow.apply("undoHunks")));
  }

  private void showPatch(String path, List<String> ids) {
    var text =
        hunks(params().withPath(path).withPatch(true)).stream()
            .filter(hunk -> ids.contains(hunk.id()))
            .map(hunk -> "# " + hunk.description() + "\n" + hunk.patch())
            .collect(Collectors.joining());
    if (text.isEmpty()) {
      actions.workspace.ide.tell("Save the file first. This hunk has been edited.");
    } else {
      actions.workspace.ide.showText(Path.of(path).getFileName().toString(), text);
    }
  }

  private List<ReviewedHunk> hunks(ReviewParams params) {
    var files = actions.workspace.request(Methods.REVIEW, params).files();
    return files.isEmpty() ? List.of() : files.get(0).hunks();
  }

  private ReviewParams params() {
    return ReviewParams.of(actions.workspace.folder);
  }

  private Path onDisk(ReviewedFile file) {
    return actions.workspace.asOpened(Path.of(file.file()));
  }

  private static boolean hasLines(ReviewedFile file) {
    return file.kind() != ChangeKind.DELETED && !file.hunks().get(0).binary();
  }

  private static <T> List<T> ahead(List<T> items, int step) {
    var ordered = new ArrayList<>(items);
    if (step < 0) {
      Collections.reverse(ordered);
    }
    return ordered;
  }
}
