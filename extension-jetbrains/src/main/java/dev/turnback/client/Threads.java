package dev.turnback.client;

import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;

/** Threads that never keep the IDE from exiting. */
public final class Threads {
  private Threads() {}

  /** Runs its tasks in order. Once shut down, it drops them. */
  public static ScheduledExecutorService serial(String name) {
    return new ScheduledThreadPoolExecutor(1, named(name), new ThreadPoolExecutor.DiscardPolicy());
  }

  /** Runs its tasks beside each other. Once shut down, it drops them. */
  public static ExecutorService pool(String name) {
    var pool = (ThreadPoolExecutor) Executors.newCachedThreadPool(named(name));
    pool.setRejectedExecutionHandler(new ThreadPoolExecutor.DiscardPolicy());
    return pool;
  }

  /** An interrupt means that the project is closing. */
  public static void rest(long milliseconds) {
    try {
      Thread.sleep(milliseconds);
    } catch (InterruptedException closing) {
      throw new CancellationException();
    }
  }

  /** Throws what the task threw. An interrupt means that the project is closing. */
  public static <T> T await(Future<T> task) {
    try {
      return task.get();
    } catch (InterruptedException closing) {
      throw new CancellationException();
    } catch (ExecutionException failed) {
      throw failed.getCause() instanceof RuntimeException cause
          ? cause
          : new IllegalStateException(failed.getCause());
    }
  }

  static ThreadFactory named(String name) {
    return task -> {
      var thread = new Thread(task, "Turnback " + name);
      thread.setDaemon(true);
      return thread;
    };
  }
}
