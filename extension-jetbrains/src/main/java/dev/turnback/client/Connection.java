package dev.turnback.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import dev.turnback.protocol.ErrorData;
import java.io.EOFException;
import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;

/** JSON-RPC with one {@code turnback lsp} process. Closing either ends the other. */
final class Connection implements AutoCloseable {
  static final String LOST = "The connection to Turnback was lost.";
  private static final int REQUEST_FAILED = -32803;
  private static final long CANCEL_CHECK_MS = 50;
  private static final String DIALOG = "turnback/dialog";

  private record Pending(CompletableFuture<JsonObject> answer, Progress progress) {}

  final CompletableFuture<Void> ended = new CompletableFuture<>();

  private final Process process;
  private final Server.Listener listener;

  /** A full pipe must not hold up whoever sends. */
  private final ExecutorService writer = Threads.serial("writer");

  private final Map<Long, Pending> pending = new ConcurrentHashMap<>();
  private final AtomicLong lastId = new AtomicLong();
  private final CompletableFuture<String> lastWords = new CompletableFuture<>();

  Connection(Process process, Server.Listener listener) {
    this.process = process;
    this.listener = listener;
    Threads.named("reader").newThread(this::read).start();
    Threads.named("errors").newThread(this::drainErrors).start();
  }

  JsonElement request(String method, Object params, Progress progress) {
    var id = lastId.incrementAndGet();
    var message = message(method, params);
    message.addProperty("id", id);
    if (progress != Progress.NONE) {
      message.getAsJsonObject("params").addProperty("workDoneToken", id);
    }
    var answer = new CompletableFuture<JsonObject>();
    pending.put(id, new Pending(answer, progress));
    try {
      send(message);
      // A dialog's step may write, so its answer must say how it has ended.
      if (!await(answer, progress) && method.equals(DIALOG)) {
        notify("window/workDoneProgress/cancel", Map.of("token", id));
        await(answer, Progress.NONE);
      }
      return result(answerOf(answer));
    } catch (CancellationException cancelled) {
      notify("$/cancelRequest", Map.of("id", id));
      throw cancelled;
    } finally {
      pending.remove(id);
    }
  }

  void notify(String method, Object params) {
    send(message(method, params));
  }

  /** The last line of standard error of a process that has been closed. It may be empty. */
  String lastWords() {
    return lastWords.completeOnTimeout("", 10, TimeUnit.SECONDS).join();
  }

  @Override
  public void close() {
    writer.shutdownNow();
    // Process.destroy would also close the pipes, and wait for a write that is under way.
    process.toHandle().destroy();
    ended.complete(null);
    pending.values().forEach(request -> request.answer().complete(null));
  }

  /** Returns false if the person has cancelled first. */
  private boolean await(CompletableFuture<JsonObject> answer, Progress progress) {
    while (!answer.isDone() && !ended.isDone()) {
      if (progress.isCancelled()) {
        return false;
      }
      try {
        answer.get(CANCEL_CHECK_MS, TimeUnit.MILLISECONDS);
      } catch (TimeoutException | ExecutionException notYet) {
        continue;
      } catch (InterruptedException closing) {
        throw new CancellationException();
      }
    }
    return true;
  }

  private JsonObject answerOf(CompletableFuture<JsonObject> answer) {
    if (!answer.isDone() && !ended.isDone()) {
      throw new CancellationException();
    }
    if (answer.getNow(null) == null) {
      throw new Failure(LOST + " Look at the timeline before trying again.");
    }
    return answer.join();
  }

  private static JsonElement result(JsonObject answer) {
    if (!answer.has("error")) {
      return answer.get("result");
    }
    var error = answer.getAsJsonObject("error");
    var data = error.get("code").getAsInt() == REQUEST_FAILED ? error.get("data") : null;
    throw new Failure(
        error.get("message").getAsString(), Json.GSON.fromJson(data, ErrorData.class));
  }

  private static JsonObject message(String method, Object params) {
    var message = Map.of("jsonrpc", "2.0", "method", method, "params", params);
    return Json.GSON.toJsonTree(message).getAsJsonObject();
  }

  private void send(JsonObject message) {
    writer.execute(
        () -> {
          try {
            Frames.write(process.getOutputStream(), message);
          } catch (IOException gone) {
            // The reader ends the connection, after any answer that says why.
            process.toHandle().destroy();
          }
        });
  }

  private void read() {
    try (var input = process.getInputStream()) {
      while (true) {
        receive(Frames.read(input));
      }
    } catch (IOException | RuntimeException end) {
      if (!(end instanceof EOFException)) {
        listener.log(end.toString());
      }
    } finally {
      close();
    }
  }

  private void receive(JsonObject message) {
    switch (message.has("method") ? message.get("method").getAsString() : "") {
      case "" -> pending(message.get("id")).ifPresent(it -> it.answer().complete(message));
      case "turnback/changed" -> listener.changed();
      case "turnback/statusChanged" -> listener.statusChanged();
      case "$/progress" -> {
        var params = message.getAsJsonObject("params");
        var work = Json.GSON.fromJson(params.get("value"), WorkDone.class);
        pending(params.get("token")).ifPresent(it -> work.tell(it.progress()));
      }
      default -> {}
    }
  }

  private record WorkDone(String title, boolean cancellable, String message, Integer percentage) {
    void tell(Progress progress) {
      if (title != null) {
        progress.begin(title, cancellable);
      }
      progress.report(message, percentage);
    }
  }

  private Optional<Pending> pending(JsonElement id) {
    return Optional.ofNullable(id instanceof JsonPrimitive ? pending.get(id.getAsLong()) : null);
  }

  private void drainErrors() {
    var last = "";
    try (var lines = process.errorReader(UTF_8)) {
      for (String line; (line = lines.readLine()) != null; last = line) {
        listener.log(line);
      }
    } catch (IOException error) {
      listener.log(error.toString());
    }
    lastWords.complete(last);
  }
}
