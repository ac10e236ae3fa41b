package dev.turnback.support;

import static org.junit.Assert.assertEquals;

import dev.turnback.client.Json;
import dev.turnback.model.Look;
import dev.turnback.protocol.ChecklistRow;
import dev.turnback.protocol.GoBack;
import dev.turnback.protocol.Methods;
import dev.turnback.protocol.Preview;
import dev.turnback.workspace.OpenQuestion;
import dev.turnback.workspace.Workspace;
import java.util.List;

/** What a person sees and can do in a question with a checklist. */
public record Checklist(Workspace workspace, OpenQuestion open) {
  public record Entry(String id, Look look, Boolean ticked, List<Entry> children) {}

  public record Sheet(String message, List<Entry> entries) {}

  public Sheet sheet() {
    var checklist = open.question().checklist();
    return new Sheet(checklist.message(), entries(checklist.rows()));
  }

  public void tick(String id, boolean ticked) {
    open.change(id, ticked ? "tick" : "untick");
  }

  public void overwrite(String path) {
    open.change(path, "overwrite");
  }

  public boolean isConflict(String path) {
    return open.row(path).orElseThrow().overwritable();
  }

  public void showDiffs(String path) {
    open.showDiffs(path);
  }

  /** The plan that the first button would apply. Fails unless the button fits it. */
  public Preview preview() {
    var button = open.question().buttons().get(0);
    var apply = button.next().getAsJsonObject().getAsJsonObject("apply");
    var preview =
        workspace.request(Methods.PREVIEW, Json.GSON.fromJson(apply.get("request"), GoBack.class));
    assertEquals(
        List.of(preview.id(), preview.verb(), preview.effective()),
        List.of(apply.get("preview").getAsString(), button.label(), button.disabled() == null));
    return preview;
  }

  private static List<Entry> entries(List<ChecklistRow> rows) {
    return rows.stream()
        .map(row -> new Entry(row.id(), Look.of(row), row.ticked(), entries(row.children())))
        .toList();
  }
}
