package dev.turnback.workspace;

import com.google.gson.JsonElement;
import dev.turnback.client.Failure;
import dev.turnback.model.Command;
import dev.turnback.protocol.Checklist;
import dev.turnback.protocol.Dialog;
import dev.turnback.protocol.DialogParams;
import dev.turnback.protocol.FileToWrite;
import dev.turnback.protocol.Methods;
import dev.turnback.protocol.NoticeLevel;
import dev.turnback.protocol.Question;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Shows any dialog that the server sends, and sends back what the person chose. */
final class Dialogs {
  private final Workspace workspace;
  private final Ide ide;
  private final Terminals terminals;
  private final Map<String, String> remembered = new ConcurrentHashMap<>();

  Dialogs(Workspace workspace) {
    this.workspace = workspace;
    ide = workspace.ide;
    terminals = new Terminals(workspace);
  }

  /** Goes through a flow to its end. */
  void run(DialogParams params) {
    var dialog = send(params);
    while (dialog != null) {
      dialog = show(dialog);
    }
  }

  /** Returns the dialog that follows, or null at the end of the flow. */
  private Dialog show(Dialog dialog) {
    if (dialog.changed()) {
      workspace.statusChanged();
      workspace.changed();
    }
    if (!dialog.written().isEmpty()) {
      refresh(dialog.written().stream().map(Path::of));
    }
    Optional.ofNullable(dialog.copy()).ifPresent(ide::copy);
    Optional.ofNullable(dialog.openFolder()).map(Path::of).ifPresent(ide::openProject);
    Optional.ofNullable(dialog.openFile()).map(Path::of).ifPresent(it -> ide.openFile(it, 1));
    Optional.ofNullable(dialog.diffs()).ifPresent(workspace.versions::show);
    var notice = dialog.notice();
    if (notice != null && notice.level() != NoticeLevel.PASSING) {
      var buttons =
          notice.buttons().stream()
              .map(it -> new Command(it.label(), () -> run(next(it.next(), null))));
      ide.tell(notice.level(), notice.text(), buttons.toList());
    }
    Optional.ofNullable(dialog.tab()).ifPresent(terminals::open);
    var paste = dialog.paste();
    if (paste != null && !terminals.type(paste.session(), paste.keys())) {
      return send(next(paste.otherwise(), null));
    }
    if (dialog.write() != null) {
      return write(dialog.write());
    }
    if (dialog.merge() != null) {
      ide.merge(dialog.merge().files());
      return send(next(dialog.merge().next(), null));
    }
    return dialog.question() == null ? null : ask(dialog.question());
  }

  private Dialog ask(Question first) {
    var open = new OpenQuestion(workspace, first, remembered);
    int pressed;
    try {
      pressed = ide.ask(open);
    } catch (CancellationException cancelled) {
      var instead = open.question().cancel();
      if (instead == null || instead.isJsonNull()) {
        throw cancelled;
      }
      return send(next(instead, null));
    }
    var button = open.question().buttons().get(pressed);
    ide.save(button.save().stream().map(Path::of).toList());
    try {
      return send(next(button.next(), open.submit()));
    } finally {
      // A write that failed, or whose answer was lost, may have touched them too.
      refresh(open.question().checklist());
    }
  }

  private Dialog write(FileToWrite offer) {
    var file = ide.chooseFileToWrite(offer.title(), Path.of(offer.folder(), offer.name()));
    try {
      Files.writeString(file, offer.text());
    } catch (IOException error) {
      throw new Failure("Could not write " + file + " (" + error + "). Choose another place.");
    }
    ide.refresh(Set.of(file));
    return send(next(offer.next(), Map.of("path", file.toString())));
  }

  private void refresh(Checklist checklist) {
    if (checklist != null && checklist.root() != null) {
      var changes = OpenQuestion.rows(checklist).flatMap(row -> row.files().stream());
      refresh(changes.map(change -> Path.of(checklist.root()).resolve(change.path())));
    }
  }

  private void refresh(Stream<Path> files) {
    ide.refresh(
        files.flatMap(it -> Stream.of(it, workspace.asOpened(it))).collect(Collectors.toSet()));
  }

  private DialogParams next(JsonElement next, Map<String, String> answers) {
    return workspace.dialogParams().withNext(next).withAnswers(answers);
  }

  private Dialog send(DialogParams params) {
    ide.reportUnsaved();
    workspace.documents.flush();
    return ide.withProgress(progress -> workspace.server.request(Methods.DIALOG, params, progress));
  }
}
