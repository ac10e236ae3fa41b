package dev.turnback.flows;

import dev.turnback.client.Json;
import dev.turnback.model.Checklist;
import dev.turnback.model.Look;
import dev.turnback.model.Words;
import dev.turnback.protocol.AmendParams;
import dev.turnback.protocol.FileChange;
import dev.turnback.protocol.FileChoice;
import dev.turnback.protocol.GoBack;
import dev.turnback.protocol.Methods;
import dev.turnback.protocol.PlannedFile;
import dev.turnback.protocol.Preview;
import dev.turnback.protocol.Verdict;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/**
 * A preview, while the person looks at it.
 *
 * <p>A choice changes the request, and the server plans again. So what is shown is always a preview
 * that the server made, and that is the one which is applied.
 */
public final class Review implements Checklist {
  record Plan(GoBack request, Preview preview) {}

  private final Workspace workspace;
  private final Diffs diffs;
  private final String notice;

  /** A file stays in its first group, so that a tick never moves another row under the pointer. */
  private final Map<String, String> groups = new ConcurrentHashMap<>();

  private volatile Plan plan;

  Review(Workspace workspace, Diffs diffs, Plan plan, String notice) {
    this.workspace = workspace;
    this.diffs = diffs;
    this.plan = plan;
    this.notice = notice;
  }

  public Preview preview() {
    return plan.preview();
  }

  @Override
  public Sheet sheet() {
    var preview = preview();
    var entries = new ArrayList<Entry>();
    for (var group : preview.groups()) {
      var files =
          preview.files().stream()
              .filter(file -> file.partOf() == null)
              .filter(
                  file ->
                      groups
                          .computeIfAbsent(file.path(), path -> file.group())
                          .equals(group.name()));
      addGroup(entries, group.name(), files.map(Review::entry).toList());
    }
    addGroup(
        entries,
        "Cannot be undone",
        preview.gaps().stream()
            .map(gap -> new Entry("\0" + gap, Look.of(gap), null, List.of()))
            .toList());
    var message =
        Words.join(
            "\n",
            notice,
            preview.title() + ": " + Words.sentence(preview.summary()),
            String.join("\n", preview.notes()));
    return new Sheet(message, entries, preview.effective());
  }

  @Override
  public void tick(String path, boolean ticked) {
    choose(path, ticked ? FileChoice.TICK : FileChoice.UNTICK);
  }

  /** Blocks. */
  public void overwrite(String path) {
    choose(path, FileChoice.OVERWRITE);
  }

  public boolean isConflict(String path) {
    return file(path).filter(file -> file.verdict() == Verdict.CONFLICT).isPresent();
  }

  /** Starts at {@code path}, if that is a planned file. */
  public void showDiffs(String path) {
    var files =
        preview().files().stream()
            .filter(file -> Boolean.TRUE.equals(file.ticked()) || file.path().equals(path));
    diffs.show(
        preview().title(),
        files.map(Review::change).toList(),
        file(path).map(Review::change).orElse(null),
        "Now",
        "After");
  }

  Plan plan() {
    return plan;
  }

  private void choose(String path, FileChoice choice) {
    var request = workspace.request(Methods.AMEND, AmendParams.of(plan.request(), path, choice));
    plan = new Plan(request, workspace.request(Methods.PREVIEW, request));
  }

  private Optional<PlannedFile> file(String path) {
    return preview().files().stream().filter(file -> file.path().equals(path)).findFirst();
  }

  /** No path holds a NUL, so these ids are no file's. */
  private static void addGroup(List<Entry> entries, String name, List<Entry> rows) {
    if (!rows.isEmpty()) {
      entries.add(new Entry("\0" + name, Look.heading(name, rows.size()), null, rows));
    }
  }

  private static Entry entry(PlannedFile file) {
    var remarks = Words.join("; ", file.effect(), file.remark());
    var look =
        file.label() == null
            ? Look.of(change(file), remarks)
            : Look.of(file.label(), remarks, null);
    // The colour of a change would say that it is made.
    var isWritten = Boolean.TRUE.equals(file.ticked());
    return new Entry(
        file.path(), isWritten ? look : look.withTone(Look.Tone.NORMAL), file.ticked(), List.of());
  }

  private static FileChange change(PlannedFile file) {
    return Json.GSON.fromJson(Json.GSON.toJsonTree(file), FileChange.class);
  }
}
