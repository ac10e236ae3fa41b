package dev.turnback.flows;

import dev.turnback.client.Progress;
import dev.turnback.model.Command;
import dev.turnback.model.Point;
import dev.turnback.model.Question;
import dev.turnback.model.Sides;
import dev.turnback.protocol.ContextAction;
import dev.turnback.protocol.Launch;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/**
 * What the flows need from an IDE. They call it from background threads, and every text is plain.
 *
 * <p>A dialog that the person cancels throws {@link CancellationException}, which ends the flow.
 */
public interface Ide {
  enum Level {
    INFORMATION,
    WARNING,
    ERROR
  }

  /** A terminal tab. */
  interface Tab {
    void close();

    /** Returns whether the tab was still open. */
    boolean type(String text);
  }

  void ask(Question question);

  void review(Review review);

  /** Returns how to use the selection. */
  ContextAction editContext(ContextDraft draft);

  <T> T withProgress(String title, boolean cancellable, Function<Progress, T> work);

  void tell(Level level, String text, List<Command> buttons);

  default void tell(String text, Command... buttons) {
    tell(Level.INFORMATION, text, List.of(buttons));
  }

  Path chooseFileToWrite(String name);

  void copy(String text);

  /** Does not block. */
  void showDiffs(List<Sides> files, int selected);

  void showText(String name, String text);

  /** Selects a checkpoint in the timeline. */
  void reveal(Point point);

  void openProject(Path root);

  /** Empty if the IDE has no terminal. */
  Optional<Tab> openTerminal(Launch launch);

  /** Also brings what the server has been told up to date. */
  Set<Path> unsavedFiles();

  void save(List<Path> files);

  /** They have been written, created or deleted. */
  void refresh(Set<Path> files);

  /** {@code cause} may be null. */
  void log(String message, Throwable cause);
}
