package dev.turnback.client;

import dev.turnback.protocol.Method;
import dev.turnback.protocol.Methods;
import java.awt.EventQueue;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** Typed requests over a connection that comes back by itself. A request blocks its thread. */
public final class Server implements AutoCloseable {
  private static final long FIRST_RETRY_MS = 250;
  private static final long LAST_RETRY_MS = 30_000;
  private static final long HANDSHAKE_MS = 60_000;

  /** None of these may block. */
  public interface Listener {
    /** A new connection knows nothing of the last. What is sent here precedes every request. */
    void connected();

    void disconnected(String reason);

    /** Something was recorded. */
    void changed();

    /** The agents' settings have changed, and the hooks may have. */
    void statusChanged();

    void log(String line);
  }

  private final Supplier<ProcessBuilder> program;
  private final Listener listener;
  private final ScheduledExecutorService retries = Threads.serial("connection");

  /** From the start of its process, so that closing can end a handshake. */
  private volatile Connection newest;

  private volatile Connection connection;
  private ScheduledFuture<?> retry;
  private long retryMs = FIRST_RETRY_MS;

  /** {@code program} gives the command without arguments, or fails with why it must not run. */
  public Server(Supplier<ProcessBuilder> program, Listener listener) {
    this.program = program;
    this.listener = listener;
  }

  /** Connects in the background, unless there is a connection. */
  public void start() {
    retries.execute(this::tryToConnect);
  }

  /** Asks for the program again. */
  public void restart() {
    disconnect();
    start();
  }

  public <P, R> R request(Method<P, R> method, P params, Progress progress) {
    if (EventQueue.isDispatchThread()) {
      throw new IllegalStateException(method.name() + " would block the UI thread");
    }
    return Json.GSON.fromJson(ready().request(method.name(), params, progress), method.result());
  }

  /** Dropped while there is no connection. */
  void notify(String method, Object params) {
    var current = connection;
    if (current != null) {
      current.notify(method, params);
    }
  }

  @Override
  public void close() {
    retries.shutdownNow();
    disconnect();
  }

  private void disconnect() {
    if (newest != null) {
      newest.close();
    }
  }

  private void tryToConnect() {
    try {
      ready();
    } catch (Failure | CancellationException reported) {
      // The listener has been told, and the next try is scheduled.
    }
  }

  private synchronized Connection ready() {
    if (retries.isShutdown()) {
      throw new CancellationException();
    }
    if (connection != null && !connection.ended.isDone()) {
      return connection;
    }
    try {
      connection = connect();
    } catch (Failure failure) {
      lose(failure.explanation());
      throw failure;
    }
    var made = connection;
    var since = System.nanoTime();
    made.ended.thenRunAsync(() -> ended(made, since), retries);
    listener.connected();
    return made;
  }

  private Connection connect() {
    var builder = program.get();
    var path = builder.command().get(0);
    try {
      newest = new Connection(builder.command(path, "lsp").start(), listener);
    } catch (IOException error) {
      throw notStarted(error.getMessage());
    }
    var made = newest;
    if (retries.isShutdown()) {
      made.close();
    }
    var late = CompletableFuture.delayedExecutor(HANDSHAKE_MS, TimeUnit.MILLISECONDS);
    // Completing it first keeps it from running.
    var deadline = CompletableFuture.runAsync(made::close, late);
    try {
      var params =
          Map.ofEntries(
              Map.entry("processId", ProcessHandle.current().pid()),
              Map.entry("clientInfo", Map.of("name", "Turnback for JetBrains")),
              Map.entry("capabilities", Map.of()),
              Map.entry("initializationOptions", Map.of("protocolVersion", Methods.VERSION)));
      made.request("initialize", params, Progress.NONE);
      made.notify("initialized", Map.of());
      return made;
    } catch (RuntimeException error) {
      made.close();
      if (error instanceof Failure failure && failure.refusal() == null) {
        var words = made.lastWords();
        throw notStarted(words.isEmpty() ? path + " did not answer" : words);
      }
      throw error;
    } finally {
      deadline.complete(null);
    }
  }

  private static Failure notStarted(String cause) {
    var advice = "Check the program in Settings | Tools | Turnback.";
    return new Failure("Could not start Turnback: " + cause + ". " + advice);
  }

  private synchronized void ended(Connection made, long since) {
    // A server that dies soon after every start keeps the longer waits.
    if (TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - since) > LAST_RETRY_MS) {
      retryMs = FIRST_RETRY_MS;
    }
    if (connection == made) {
      lose(Connection.LOST);
    }
  }

  private void lose(String reason) {
    connection = null;
    if (retries.isShutdown()) {
      return;
    }
    listener.disconnected(reason);
    if (retry != null) {
      retry.cancel(false);
    }
    retry = retries.schedule(this::tryToConnect, retryMs, TimeUnit.MILLISECONDS);
    retryMs = Math.min(retryMs * 2, LAST_RETRY_MS);
  }
}
