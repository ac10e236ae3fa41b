package dev.turnback.ide;

import com.intellij.openapi.application.ApplicationManager;
import com.intellij.openapi.application.ModalityState;
import com.intellij.openapi.project.Project;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.function.Supplier;

/** Ways onto the UI thread. They go through the application, which takes the IDE's locks. */
final class Ui {
  private Ui() {}

  /** For Swing alone. It also runs while a dialog is open. */
  static void draw(Runnable work) {
    ApplicationManager.getApplication().invokeLater(work, ModalityState.any());
  }

  /** For work that opens editors or dialogs, or touches documents. */
  static void later(Project project, Runnable work) {
    ApplicationManager.getApplication().invokeLater(work, project.getDisposed());
  }

  /** Like {@link #later}, and waits. Closing the project interrupts the wait. */
  static <T> T get(Project project, Supplier<T> work) {
    var task = new FutureTask<>(work::get);
    later(project, task);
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

  static void run(Project project, Runnable work) {
    get(
        project,
        () -> {
          work.run();
          return null;
        });
  }
}
