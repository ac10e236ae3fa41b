package dev.turnback.flows;

import dev.turnback.model.Point;
import dev.turnback.model.Sides;
import dev.turnback.protocol.ContentParams;
import dev.turnback.protocol.DiffParams;
import dev.turnback.protocol.FileChange;
import dev.turnback.protocol.FileKind;
import dev.turnback.protocol.FileVersion;
import dev.turnback.protocol.Methods;
import java.util.List;

/** Recorded versions of files, for the IDE's diff viewer. Each is read when it is looked at. */
public final class Diffs {
  private final Workspace workspace;

  Diffs(Workspace workspace) {
    this.workspace = workspace;
  }

  /** Does not block. */
  public void show(String title, List<FileChange> files, FileChange selected) {
    show(title, files, selected, "Before", "After");
  }

  void show(String title, List<FileChange> files, FileChange selected, String left, String right) {
    var index = files.stream().filter(file -> !Sides.isFolder(file)).toList().indexOf(selected);
    var versions = versions(title, files, left, right);
    if (versions.isEmpty()) {
      workspace.ide.tell(
          title + (files.isEmpty() ? ": no files differ." : ": only folders differ."));
    } else {
      workspace.ide.showDiffs(versions, Math.max(index, 0));
    }
  }

  /** {@code other} is a second checkpoint, {@code now}, or null. */
  public void showChanges(Point point, String other) {
    var params =
        DiffParams.of(workspace.folder, point.checkpoint())
            .withSession(point.session())
            .withOther(other);
    var diff = workspace.read("Comparing", Methods.DIFF, params);
    show(diff.title(), diff.files(), null);
  }

  public List<Sides> versions(String title, List<FileChange> files, String left, String right) {
    return files.stream()
        .filter(file -> !Sides.isFolder(file))
        .map(
            file ->
                new Sides(file.path(), title, side(left, file.before()), side(right, file.after())))
        .toList();
  }

  private Sides.Side side(String title, FileVersion version) {
    if (version == null) {
      return null;
    }
    if (version.content() == null) {
      return new Sides.Side(
          title,
          () -> version.kind() == FileKind.NOT_CAPTURED ? "(This version was not captured.)" : "");
    }
    var params = ContentParams.of(workspace.folder, version.content());
    return new Sides.Side(title, () -> workspace.request(Methods.CONTENT, params).text());
  }
}
