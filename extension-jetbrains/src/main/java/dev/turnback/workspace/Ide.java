package dev.turnback.workspace;

import dev.turnback.client.Progress;
import dev.turnback.model.Command;
import dev.turnback.model.Point;
import dev.turnback.model.Sides;
import dev.turnback.protocol.Launch;
import dev.turnback.protocol.MergeFiles;
import dev.turnback.protocol.NoticeLevel;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/**
 * What dialogs and views need from an IDE. It is called on background threads, and every text is
 * plain.
 *
 * <p>A dialog that the person cancels throws {@link CancellationException}, which ends the flow.
 */
public interface Ide {
  /** A terminal tab. */
  interface Tab {
    void close();

    /** Returns whether the tab was still open. */
    boolean type(String text);
  }

  /** Returns the index of the button that was pressed. */
  int ask(OpenQuestion question);

  /** Shows nothing until the progress begins. */
  <T> T withProgress(Function<Progress, T> work);

  void tell(NoticeLevel level, String text, List<Command> buttons);

  default void tell(String text, Command... buttons) {
    tell(NoticeLevel.INFORMATION, text, List.of(buttons));
  }

  Path chooseFileToWrite(String title, Path proposed);

  void copy(String text);

  /** Does not block. */
  void showDiffs(List<Sides> files, int selected);

  void showText(String name, String text);

  /** Selects a checkpoint in the timeline. */
  void reveal(Point point);

  void openProject(Path root);

  /** Lines count from 1. */
  void openFile(Path file, int line);

  /** Returns once the IDE's three-way merge is closed, and its result saved. */
  void merge(MergeFiles files);

  /** Empty if the IDE has no terminal. */
  Optional<Tab> openTerminal(Launch launch);

  /** Brings what the server has been told of unsaved documents up to date. */
  void reportUnsaved();

  void save(List<Path> files);

  /** They have been written, created or deleted. */
  void refresh(Set<Path> files);

  /** {@code cause} may be null. */
  void log(String message, Throwable cause);
}
