package dev.turnback.ide;

import com.intellij.openapi.application.ApplicationManager;
import com.intellij.openapi.application.ModalityState;
import com.intellij.openapi.project.Project;
import dev.turnback.client.Threads;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;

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
  static <T> T get(Project project, Callable<T> work) {
    var task = new FutureTask<>(work);
    later(project, task);
    return Threads.await(task);
  }

  static void run(Project project, Runnable work) {
    get(project, Executors.callable(work));
  }
}
