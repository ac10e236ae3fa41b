package dev.turnback.workspace;

import dev.turnback.model.Sides;
import dev.turnback.protocol.ContentParams;
import dev.turnback.protocol.DiffSide;
import dev.turnback.protocol.Diffs;
import dev.turnback.protocol.FileChange;
import dev.turnback.protocol.FileVersion;
import dev.turnback.protocol.Methods;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Recorded versions of files, for the IDE's diff viewer. Each is read when it is looked at. */
public record Versions(Workspace workspace) {
  /** Does not block. */
  public void show(String title, List<FileChange> files, FileChange selected) {
    show(title, files, selected, "Before", "After");
  }

  void show(String title, List<FileChange> files, FileChange selected, String left, String right) {
    var index = files.stream().filter(file -> !Sides.isFolder(file)).toList().indexOf(selected);
    var pages = pages(title, files, left, right);
    if (pages.isEmpty()) {
      workspace.ide.tell(
          title + (files.isEmpty() ? ": no files differ." : ": only folders differ."));
    } else {
      workspace.ide.showDiffs(pages, Math.max(index, 0));
    }
  }

  void show(Diffs diffs) {
    if (diffs.sides().isEmpty()) {
      show(diffs.title(), diffs.files(), null);
      return;
    }
    var left = diffs.sides().get(0);
    var right = diffs.sides().get(1);
    var pages = new ArrayList<>(pages(diffs.title(), diffs.files(), left.name(), right.name()));
    pages.add(0, new Sides("Summary", diffs.title(), summary(left), summary(right)));
    workspace.ide.showDiffs(pages, 0);
  }

  public List<Sides> pages(String title, List<FileChange> files, String left, String right) {
    return files.stream()
        .filter(file -> !Sides.isFolder(file))
        .map(
            file ->
                new Sides(file.path(), title, side(left, file.before()), side(right, file.after())))
        .toList();
  }

  private static Sides.Side summary(DiffSide side) {
    return new Sides.Side(side.name(), side::summary);
  }

  private Sides.Side side(String title, FileVersion version) {
    if (version == null) {
      return null;
    }
    if (version.content() == null) {
      return new Sides.Side(title, () -> Objects.toString(version.placeholder(), ""));
    }
    var params = ContentParams.of(workspace.folder, version.content());
    return new Sides.Side(title, () -> workspace.request(Methods.CONTENT, params).text());
  }
}
