package dev.turnback.model;

import dev.turnback.protocol.FileChange;
import dev.turnback.protocol.FileKind;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * One file for the diff viewer. Reading a side may block.
 *
 * @param before null if the file is not there, as is {@code after}
 */
public record Sides(String path, String title, Side before, Side after) {
  public record Side(String title, Supplier<String> text) {}

  public static boolean isFolder(FileChange file) {
    return Stream.of(file.before(), file.after())
        .allMatch(version -> version == null || version.kind() == FileKind.FOLDER);
  }
}
