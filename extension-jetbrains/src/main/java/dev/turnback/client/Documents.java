package dev.turnback.client;

import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutorService;

/**
 * Tells the server which files have unsaved edits, and what the person saved.
 *
 * <p>The first keeps a rollback from writing under an open buffer. The second keeps a save made
 * during an agent's command from being taken for the agent's work.
 */
public final class Documents implements AutoCloseable {
  private static final Duration DISK_WAIT = Duration.ofSeconds(2);
  private static final long DISK_CHECK_MS = 50;

  private final Server server;
  private final ExecutorService queue = Threads.serial("documents");
  private final Set<Path> reported = new HashSet<>();

  public Documents(Server server) {
    this.server = server;
  }

  /** These files, and no others, have unsaved edits. */
  public void unsaved(Set<Path> files) {
    queue.execute(() -> report(files));
  }

  /** {@code text} has the line breaks of a document, which are {@code separator} in the file. */
  public void saved(Path file, CharSequence text, String separator, Charset charset) {
    // Counted from now, so that waits do not add up: a late report leaves a save to the agent.
    var deadline = System.nanoTime() + DISK_WAIT.toNanos();
    queue.execute(
        () -> {
          var written = text.toString().replace("\n", separator);
          // The IDE may write to the disk some time after it calls a file saved.
          while (System.nanoTime() - deadline < 0 && !holds(file, written, charset)) {
            Threads.rest(DISK_CHECK_MS);
          }
          reportSave(file, written);
        });
  }

  /** Returns once all that was said here is ahead of the next request. */
  public void flush() {
    Threads.await(queue.submit(() -> {}));
  }

  /** For a new connection. */
  public synchronized void repeat() {
    reported.forEach(this::reportEdit);
  }

  @Override
  public void close() {
    queue.shutdownNow();
  }

  private synchronized void report(Set<Path> files) {
    for (var file : List.copyOf(reported)) {
      if (!files.contains(file)) {
        reported.remove(file);
        server.notify("textDocument/didClose", Map.of("textDocument", identify(file)));
      }
    }
    files.stream().filter(reported::add).forEach(this::reportEdit);
  }

  private void reportEdit(Path file) {
    server.notify(
        "textDocument/didChange",
        Map.of("textDocument", identify(file), "contentChanges", List.of()));
  }

  private synchronized void reportSave(Path file, String text) {
    reported.remove(file);
    server.notify("textDocument/didSave", Map.of("textDocument", identify(file), "text", text));
  }

  private static boolean holds(Path file, String text, Charset charset) {
    try {
      return new String(Files.readAllBytes(file), charset).replaceFirst("^\uFEFF", "").equals(text);
    } catch (IOException notYet) {
      return false;
    }
  }

  private static Map<String, Object> identify(Path file) {
    return Map.of("uri", file.toUri().toString(), "version", 0);
  }
}
