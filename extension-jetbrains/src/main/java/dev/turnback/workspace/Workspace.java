package dev.turnback.workspace;

import dev.turnback.client.Documents;
import dev.turnback.client.Failure;
import dev.turnback.client.Progress;
import dev.turnback.client.Server;
import dev.turnback.client.Threads;
import dev.turnback.model.Words;
import dev.turnback.protocol.DialogParams;
import dev.turnback.protocol.FolderParams;
import dev.turnback.protocol.ImportParams;
import dev.turnback.protocol.Method;
import dev.turnback.protocol.Methods;
import dev.turnback.protocol.NoticeLevel;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** One project's connection, and the threads on which its work runs. */
public final class Workspace implements Server.Listener, AutoCloseable {
  /** Rows say how long ago something happened, so they age even when nothing is recorded. */
  private static final long AGEING_SECONDS = 60;

  public final String folder;
  public final Ide ide;
  public final Server server;
  public final Documents documents;
  public final Versions versions = new Versions(this);
  final Supplier<ProcessBuilder> program;

  private final ExecutorService pool = Threads.pool("work");
  private final ScheduledExecutorService clock = Threads.serial("clock");
  private final List<Runnable> listeners = new CopyOnWriteArrayList<>();
  private final List<Runnable> statusListeners = new CopyOnWriteArrayList<>();
  private volatile String failure;

  public Workspace(String folder, Ide ide, Supplier<ProcessBuilder> program) {
    this.folder = folder;
    this.ide = ide;
    this.program = program;
    server = new Server(program, this);
    documents = new Documents(server);
  }

  /** Runs a flow in the background, and tells the person if it fails. */
  public void run(Runnable flow) {
    pool.execute(
        () -> {
          try {
            flow.run();
          } catch (CancellationException cancelled) {
            return;
          } catch (Failure error) {
            log(error.explanation());
            ide.tell(NoticeLevel.ERROR, error.explanation(), List.of());
          } catch (RuntimeException bug) {
            ide.log("A flow failed", bug);
            var text = "Turnback failed: " + bug + ". The IDE's log has the details.";
            ide.tell(NoticeLevel.ERROR, text, List.of());
          }
        });
  }

  /**
   * Calls {@code listener} whenever the views may be out of date, until the result is run. It must
   * not block.
   */
  public Runnable onChange(Runnable listener) {
    listeners.add(listener);
    return () -> listeners.remove(listener);
  }

  /** Calls {@code listener}, which must not block, when the hooks may have changed. */
  void onStatusChange(Runnable listener) {
    statusListeners.add(listener);
  }

  /** Calls {@code listener} now and then, for as long as the project is open. */
  public void onAgeing(Runnable listener) {
    clock.scheduleWithFixedDelay(listener, AGEING_SECONDS, AGEING_SECONDS, TimeUnit.SECONDS);
  }

  @Override
  public void connected() {
    failure = null;
    documents.repeat();
    run(this::open);
  }

  @Override
  public void disconnected(String reason) {
    if (!reason.equals(failure)) {
      log(reason);
    }
    failure = reason;
    changed();
  }

  @Override
  public void log(String line) {
    ide.log(line, null);
  }

  @Override
  public void changed() {
    listeners.forEach(Runnable::run);
  }

  @Override
  public void statusChanged() {
    statusListeners.forEach(Runnable::run);
  }

  /** What every request of a flow carries. */
  DialogParams dialogParams() {
    return DialogParams.of(folder).withTimeZone(Words.timeZone());
  }

  /** The folder as the server spells it. The IDE may know it through a symlink. Blocks. */
  Path realFolder() {
    try {
      return Path.of(folder).toRealPath();
    } catch (IOException gone) {
      return Path.of(folder);
    }
  }

  /** To the IDE, a file and the same file through a symlink are two, with a document each. */
  public Path asOpened(Path file) {
    var real = realFolder();
    return file.startsWith(real) ? Path.of(folder).resolve(real.relativize(file)) : file;
  }

  /** Why there is no connection. */
  public Optional<String> failure() {
    return Optional.ofNullable(failure);
  }

  /** For a view that reloads itself, which must not cut the wait between two tries short. */
  public void checkConnected() {
    var reason = failure;
    if (reason != null) {
      throw new Failure(reason);
    }
  }

  public <P, R> R request(Method<P, R> method, P params) {
    return server.request(method, params, Progress.NONE);
  }

  /** With progress that the person can cancel. */
  public <P, R> R read(String title, Method<P, R> method, P params) {
    return ide.withProgress(
        progress -> {
          progress.begin(title, true);
          return server.request(method, params, progress);
        });
  }

  @Override
  public void close() {
    listeners.clear();
    statusListeners.clear();
    clock.shutdownNow();
    pool.shutdownNow();
    documents.close();
    server.close();
  }

  /** Those that no hook has reported. */
  void importSessions() {
    read("Reading earlier sessions", Methods.IMPORT, ImportParams.of(folder))
        .problems()
        .forEach(this::log);
  }

  private void open() {
    try {
      request(Methods.OPEN, FolderParams.of(folder));
      changed();
      importSessions();
    } catch (Failure error) {
      // After a lost connection, the next one opens the folder again.
      if (error.refusal() != null) {
        throw error;
      }
    }
  }
}
