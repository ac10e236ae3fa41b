package dev.turnback.ide;

import com.intellij.openapi.progress.ProgressIndicator;
import com.intellij.openapi.progress.Task;
import com.intellij.openapi.project.Project;
import dev.turnback.client.Progress;
import dev.turnback.client.Threads;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/** Mirrors work of the calling thread in the IDE's background tasks, if it lasts. */
final class BackgroundProgress implements Progress {
  private static final long QUIET_MS = 300;
  private static final long CHECK_MS = 50;

  private volatile ProgressIndicator indicator;
  private volatile boolean done;

  static <T> T show(
      Project project, String title, boolean cancellable, Function<Progress, T> work) {
    var progress = new BackgroundProgress();
    CompletableFuture.delayedExecutor(QUIET_MS, TimeUnit.MILLISECONDS)
        .execute(
            () -> {
              if (!progress.done) {
                Ui.later(project, () -> progress.task(project, title, cancellable).queue());
              }
            });
    try {
      return work.apply(progress);
    } finally {
      progress.done = true;
    }
  }

  @Override
  public boolean isCancelled() {
    return indicator != null && indicator.isCanceled();
  }

  @Override
  public void report(String message, Integer percentage) {
    if (indicator != null && message != null) {
      indicator.setText(Plain.title(message));
    }
    if (indicator != null && percentage != null) {
      indicator.setIndeterminate(false);
      indicator.setFraction(percentage / 100.0);
    }
  }

  private Task task(Project project, String title, boolean cancellable) {
    return new Task.Backgroundable(project, Plain.title(title), cancellable) {
      @Override
      public void run(ProgressIndicator shown) {
        indicator = shown;
        while (!done && !shown.isCanceled()) {
          Threads.rest(CHECK_MS);
        }
      }
    };
  }
}
