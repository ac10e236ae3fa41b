package dev.turnback.support;

import static dev.turnback.support.Until.until;

import com.google.gson.JsonParser;
import dev.turnback.client.Json;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Supplier;

/** A scripted Claude Code session: it fires the hooks, changes the files and keeps a transcript. */
public final class Agent {
  public static final String CART = "items\n\nsubtotal\n\ntax\n\ntotal\n";

  private final Sandbox sandbox;
  private final String session = UUID.randomUUID().toString();
  private final Path transcript;
  private String prompt;
  private String lastRecord;

  public Agent(Sandbox sandbox) {
    this.sandbox = sandbox;
    var folder = sandbox.project.toString().replaceAll("[^A-Za-z0-9]", "-");
    transcript = sandbox.home.resolve(".claude/projects/" + folder + "/" + session + ".jsonl");
    hook("SessionStart", Map.of("source", "startup"));
  }

  /** A repository, in which a first run has edited the cart, and a second has made two files. */
  public static Agent afterTwoRuns(Sandbox sandbox) {
    sandbox.write("cart.txt", CART);
    sandbox.commit();
    var agent = new Agent(sandbox);
    agent
        .prompt("Add a discount")
        .write("cart.txt", CART.replace("items", "items, discounted"))
        .stop("The discount is in.");
    agent
        .prompt("Write the docs")
        .shell("echo docs >docs.txt; echo notes >notes.txt")
        .stop("The docs are written.");
    return agent;
  }

  public Agent prompt(String text) {
    prompt = UUID.randomUUID().toString();
    hook("UserPromptSubmit", Map.of("prompt", text));
    record("user", Map.of("role", "user", "content", text));
    return this;
  }

  public Agent write(String path, String content) {
    return call(
        "Write",
        Map.of("file_path", sandbox.project.resolve(path).toString(), "content", content),
        () -> {
          sandbox.write(path, content);
          return "Wrote " + path;
        });
  }

  public Agent shell(String command) {
    return shell(command, () -> {});
  }

  public Agent shell(String command, Runnable meanwhile) {
    return call(
        "Bash",
        Map.of("command", command),
        () -> {
          meanwhile.run();
          return sandbox.shell(command);
        });
  }

  /** Returns once the server has read the reply from the transcript. */
  public Agent stop(String reply) {
    say(Map.of("type", "text", "text", reply), "end_turn");
    hook("Stop", Map.of("stop_hook_active", false, "last_assistant_message", reply));
    until(
        "the reply and the run's end to be recorded",
        () -> {
          var timeline =
              JsonParser.parseString(sandbox.turnback("--json", "timeline", session))
                  .getAsJsonObject();
          return timeline.toString().contains(reply)
              && !timeline.getAsJsonObject("session").get("active").getAsBoolean();
        });
    return this;
  }

  private Agent call(String tool, Map<String, String> input, Supplier<String> work) {
    var id = "toolu_" + UUID.randomUUID().toString().replace("-", "");
    var fields =
        new HashMap<String, Object>(
            Map.of("tool_name", tool, "tool_input", input, "tool_use_id", id));
    say(Map.of("type", "tool_use", "id", id, "name", tool, "input", input), "tool_use");
    hook("PreToolUse", fields);
    var output = work.get();
    fields.put("tool_response", Map.of("stdout", output));
    hook("PostToolUse", fields);
    record(
        "user",
        Map.of(
            "role",
            "user",
            "content",
            List.of(Map.of("type", "tool_result", "tool_use_id", id, "content", output))));
    return this;
  }

  private void say(Map<String, Object> block, String stopReason) {
    var usage = Map.of("input_tokens", 100, "cache_read_input_tokens", 30_000, "output_tokens", 50);
    record(
        "assistant",
        Map.of(
            "id",
            "msg_" + UUID.randomUUID(),
            "role",
            "assistant",
            "model",
            "scripted",
            "content",
            List.of(block),
            "stop_reason",
            stopReason,
            "usage",
            usage));
  }

  private void record(String type, Map<String, Object> message) {
    var record =
        new HashMap<String, Object>(
            Map.of(
                "type",
                type,
                "message",
                message,
                "promptId",
                prompt,
                "sessionId",
                session,
                "cwd",
                sandbox.project.toString(),
                "timestamp",
                Instant.now().toString(),
                "version",
                "2.1.358"));
    record.put("parentUuid", lastRecord);
    lastRecord = UUID.randomUUID().toString();
    record.put("uuid", lastRecord);
    var line = Json.GSON.newBuilder().serializeNulls().create().toJson(record) + "\n";
    Sandbox.io(() -> Files.createDirectories(transcript.getParent()));
    Sandbox.io(
        () ->
            Files.writeString(
                transcript, line, StandardOpenOption.CREATE, StandardOpenOption.APPEND));
  }

  private void hook(String event, Map<String, Object> fields) {
    var payload = new HashMap<>(fields);
    payload.putAll(
        Map.of(
            "hook_event_name",
            event,
            "session_id",
            session,
            "transcript_path",
            transcript.toString(),
            "cwd",
            sandbox.project.toString()));
    payload.put("prompt_id", prompt);
    sandbox.run(
        List.of(sandbox.program.toString(), "hook", "claude"),
        sandbox.project,
        Json.GSON.toJson(payload));
  }
}
