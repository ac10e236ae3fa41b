package dev.turnback.client;

import java.util.concurrent.Executor;

/**
 * Work that never runs twice at once, and rests between runs. Calls during a run lead to one more.
 */
public final class Coalesced implements Runnable {
  private final Executor executor;
  private final long restMs;
  private final Runnable work;
  private boolean running;
  private boolean wanted;

  public Coalesced(Executor executor, long restMs, Runnable work) {
    this.executor = executor;
    this.restMs = restMs;
    this.work = work;
  }

  @Override
  public synchronized void run() {
    wanted = running;
    if (!running) {
      running = true;
      executor.execute(this::runOnce);
    }
  }

  private void runOnce() {
    try {
      work.run();
      Threads.rest(restMs);
    } finally {
      finish();
    }
  }

  private synchronized void finish() {
    running = false;
    if (wanted) {
      run();
    }
  }
}
