package dev.turnback.flows;

import dev.turnback.client.Failure;
import dev.turnback.client.Threads;
import dev.turnback.model.Command;
import dev.turnback.model.Point;
import dev.turnback.model.Question;
import dev.turnback.model.Words;
import dev.turnback.protocol.ApplyParams;
import dev.turnback.protocol.ErrorCode;
import dev.turnback.protocol.Form;
import dev.turnback.protocol.GoBack;
import dev.turnback.protocol.Methods;
import dev.turnback.protocol.Outcome;
import dev.turnback.protocol.Preview;
import dev.turnback.protocol.SessionParams;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;

/** Going back, in any form: preview, confirmation, the write, and what follows it. */
public final class GoingBack {
  private static final String STALE =
      "Files changed after the last preview, so nothing was written. This is the new one.";
  private static final int SAVE_CHECKS = 20;
  private static final long SAVE_CHECK_MS = 100;

  private final Workspace workspace;
  private final Ide ide;
  private final Terminals terminals;
  private final Diffs diffs;

  GoingBack(Workspace workspace, Terminals terminals, Diffs diffs) {
    this.workspace = workspace;
    this.ide = workspace.ide;
    this.terminals = terminals;
    this.diffs = diffs;
  }

  GoBack request(Form form, Point point) {
    return GoBack.of(workspace.folder, form)
        .withSession(point.session())
        .withCheckpoint(point.checkpoint())
        .withBefore(point.before());
  }

  /** To how it was before that call. */
  public void restoreFile(Point call, String path) {
    start(request(Form.ROLLBACK, call).withBefore(true).withPaths(List.of(path)));
  }

  /** The newest rollback or revert in this folder. */
  public void redoNewest() {
    start(GoBack.of(workspace.folder, Form.REDO));
  }

  void redo(Point operation) {
    start(request(Form.REDO, operation));
  }

  public void undoCommit() {
    start(GoBack.of(workspace.folder, Form.UNDO));
  }

  /** Only a preview that the person has seen is ever applied. */
  void start(GoBack first) {
    var request = first;
    String notice = null;
    while (true) {
      try {
        var review =
            new Review(workspace, diffs, new Review.Plan(request, previewSaved(request)), notice);
        ide.review(review);
        request = review.plan().request();
        conclude(apply(review.plan()));
        return;
      } catch (Failure failure) {
        notice = failure.is(ErrorCode.STALE_PREVIEW) ? STALE : null;
        if (failure.is(ErrorCode.RUN_ACTIVE)) {
          endRun(failure.refusal().session(), Words.sentence(failure.getMessage()));
        } else if (notice == null && !failure.is(ErrorCode.UNSAVED_BUFFERS)) {
          throw failure;
        }
      }
    }
  }

  /** Takes the person's word that the agent has stopped. */
  void endRun(String session, String reason) {
    var advice =
        "Stop the agent or let it finish. If it has stopped and Turnback did not notice, say so"
            + " here.";
    ide.ask(
        new Question(
            "Has the Agent Stopped?", Words.join("\n\n", reason, advice), "The Agent Has Stopped"));
    workspace.request(Methods.END_RUN, SessionParams.of(workspace.folder).withSession(session));
  }

  private Preview previewSaved(GoBack request) {
    for (var checks = 0; ; ) {
      var here = ide.unsavedFiles();
      workspace.documents.flush();
      var preview = workspace.read("Making the preview", Methods.PREVIEW, request);
      var unsaved = preview.unsaved().stream().map(Path::of).toList();
      if (unsaved.isEmpty()) {
        return preview;
      }
      if (here.containsAll(unsaved)) {
        saveWithConsent(unsaved);
      } else if (checks++ < SAVE_CHECKS) {
        // The IDE's other projects share its documents, and may not have reported the save yet.
        Threads.rest(SAVE_CHECK_MS);
      } else {
        var elsewhere = unsaved.stream().filter(file -> !here.contains(file)).toList();
        throw new Failure(
            "Another editor has unsaved edits in "
                + String.join(", ", names(elsewhere))
                + ". Save them first.");
      }
    }
  }

  private void saveWithConsent(List<Path> files) {
    var why = "These have unsaved edits. Once they are saved, the preview takes them into account.";
    ide.ask(
        new Question(
            "Save " + Words.count(files.size(), "File") + " First?",
            why + "\n\n" + Words.bulleted(names(files)),
            "Save and Preview"));
    ide.save(files);
    var left = files.stream().filter(ide.unsavedFiles()::contains).toList();
    if (!left.isEmpty()) {
      throw new Failure(
          "Could not save "
              + String.join(", ", names(left))
              + ", so nothing was changed. Save from the editor, and try again.");
    }
  }

  private List<String> names(List<Path> files) {
    var root = Path.of(workspace.folder);
    return files.stream()
        .map(file -> (file.startsWith(root) ? root.relativize(file) : file).toString())
        .toList();
  }

  private Outcome apply(Review.Plan plan) {
    var preview = plan.preview();
    workspace.documents.flush();
    try {
      return workspace.write(
          "Writing the files", Methods.APPLY, ApplyParams.of(plan.request(), preview.id()));
    } finally {
      // A write that failed, or whose answer was lost, may have touched them too.
      refresh(preview);
    }
  }

  /** To the IDE, a file and the same file through a symlink are two, with a document each. */
  private void refresh(Preview preview) {
    var real = workspace.realFolder();
    var files = new HashSet<Path>();
    for (var planned : preview.files()) {
      var file = Path.of(preview.lane()).resolve(planned.path());
      files.add(file);
      if (file.startsWith(real)) {
        files.add(Path.of(workspace.folder).resolve(real.relativize(file)));
      }
    }
    ide.refresh(files);
  }

  private void conclude(Outcome outcome) {
    var buttons = new ArrayList<Command>();
    if (outcome.redoable()) {
      var operation = new Point(outcome.session(), outcome.checkpoint());
      buttons.add(new Command("Redo", () -> redo(operation)));
    }
    if (outcome.undonePrompt() != null) {
      buttons.add(
          new Command(
              "Edit Undone Prompt",
              () -> terminals.offer(outcome.session(), outcome.undonePrompt())));
    }
    ide.tell(
        outcome.partial() ? Ide.Level.WARNING : Ide.Level.INFORMATION, outcome.notice(), buttons);
    if (outcome.launch() != null) {
      terminals.resume(outcome.session(), outcome.launch());
    }
  }
}
