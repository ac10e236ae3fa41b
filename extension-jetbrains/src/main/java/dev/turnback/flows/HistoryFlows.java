package dev.turnback.flows;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import dev.turnback.client.Failure;
import dev.turnback.client.Json;
import dev.turnback.model.Question;
import dev.turnback.model.Question.Field;
import dev.turnback.model.Words;
import dev.turnback.protocol.ExportFormat;
import dev.turnback.protocol.ExportParams;
import dev.turnback.protocol.HistoryFilter;
import dev.turnback.protocol.MadeLane;
import dev.turnback.protocol.Method;
import dev.turnback.protocol.Methods;
import dev.turnback.protocol.PreparedRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Set;

/** Exporting the history, and the requests that its events come with. */
public final class HistoryFlows {
  private static final String KEEP = "Keep";

  private final Workspace workspace;
  private final LaneFlows lanes;

  HistoryFlows(Workspace workspace, LaneFlows lanes) {
    this.lanes = lanes;
    this.workspace = workspace;
  }

  /** {@code filter} is a {@code HistoryFilter}. */
  public void export(JsonObject filter) {
    var formats = new LinkedHashMap<String, ExportFormat>();
    formats.put("Markdown", ExportFormat.MARKDOWN);
    formats.put("HTML", ExportFormat.HTML);
    formats.put("JSON", ExportFormat.JSON);
    var format = Field.choice("Format", formats.keySet());
    var secrets = Field.choice("Likely secrets", List.of("Mask", KEEP));
    var ignored = Field.choice("Ignored files' content", List.of("Leave out", KEEP));
    workspace.ide.ask(new Question("Export History", "", "Export", format, secrets, ignored));

    var typed =
        ExportParams.of(workspace.folder, formats.get(format.value()))
            .withKeepSecrets(secrets.value().equals(KEEP))
            .withKeepIgnored(ignored.value().equals(KEEP))
            .withTimeZone(Words.timeZone());
    var params = Json.GSON.toJsonTree(typed).getAsJsonObject();
    params.add("filter", filter);
    var export =
        workspace.ide.withProgress(
            "Exporting", true, progress -> workspace.server.send(Methods.EXPORT, params, progress));
    var file = workspace.ide.chooseFileToWrite(export.name());
    try {
      Files.writeString(file, export.text());
    } catch (IOException error) {
      throw new Failure("Could not write " + file + " (" + error + "). Choose another place.");
    }
    workspace.ide.refresh(Set.of(file));
    workspace.ide.tell(Words.sentence(export.message()) + " It is in " + file);
  }

  void exportSession(String session) {
    export(
        Json.GSON
            .toJsonTree(HistoryFilter.of().withSession(List.of(session)).withAll(true))
            .getAsJsonObject());
  }

  void send(String label, PreparedRequest request) {
    var params = request.params() instanceof JsonObject given ? given.deepCopy() : new JsonObject();
    params.addProperty("folder", workspace.folder);
    var input = request.input();
    var fields =
        input == null
            ? List.<Field>of()
            : List.of(new Field(Question.Kind.LINE, "", "", input.value()));
    if (request.confirm() != null || input != null) {
      workspace.ide.ask(
          new Question(
              label,
              Words.join("\n\n", request.confirm(), input == null ? null : input.prompt()),
              label,
              fields));
    }
    fields.forEach(field -> params.addProperty(input.field(), field.value()));
    var method = new Method<JsonObject, JsonElement>(request.method(), JsonElement.class);
    var result = workspace.write(label, method, params);
    workspace.changed();
    if (request.method().equals(Methods.NEW_LANE.name())) {
      lanes.setUp(Json.GSON.fromJson(result, MadeLane.class));
    } else if (result instanceof JsonObject answer
        && answer.get("message") instanceof JsonPrimitive message) {
      workspace.ide.tell(message.getAsString());
    }
  }
}
