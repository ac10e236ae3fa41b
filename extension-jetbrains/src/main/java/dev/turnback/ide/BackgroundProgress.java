package dev.turnback.ide;

import com.intellij.openapi.progress.ProgressIndicator;
import com.intellij.openapi.progress.Task;
import com.intellij.openapi.project.Project;
import dev.turnback.client.Progress;
import dev.turnback.client.Threads;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Mirrors work of the calling thread in the IDE's background tasks, if it lasts. */
final class BackgroundProgress implements Progress, AutoCloseable {
  private static final long QUIET_MS = 300;
  private static final long CHECK_MS = 50;

  private final Project project;
  private volatile ProgressIndicator indicator;

  /** For a task that is shown only after its stage has begun. */
  private volatile String stage;

  /** A task is shown for as long as it is this one. */
  private volatile Task current;

  BackgroundProgress(Project project) {
    this.project = project;
  }

  @Override
  public void close() {
    current = null;
  }

  @Override
  public void begin(String title, boolean cancellable) {
    var task = task(title, cancellable);
    current = task;
    indicator = null;
    stage = null;
    CompletableFuture.delayedExecutor(QUIET_MS, TimeUnit.MILLISECONDS)
        .execute(
            () -> {
              if (current == task) {
                Ui.later(project, task::queue);
              }
            });
  }

  @Override
  public boolean isCancelled() {
    var shown = indicator;
    return shown != null && shown.isCanceled();
  }

  @Override
  public void report(String message, Integer percentage) {
    var shown = indicator;
    if (message != null) {
      stage = message;
    }
    if (shown != null && message != null) {
      shown.setText(Plain.title(message));
    }
    if (shown != null) {
      shown.setIndeterminate(percentage == null);
    }
    if (shown != null && percentage != null) {
      shown.setFraction(percentage / 100.0);
    }
  }

  private Task task(String title, boolean cancellable) {
    return new Task.Backgroundable(project, Plain.title(title), cancellable) {
      @Override
      public void run(ProgressIndicator shown) {
        indicator = shown;
        report(stage, null);
        while (current == this && !shown.isCanceled()) {
          Threads.rest(CHECK_MS);
        }
      }
    };
  }
}
