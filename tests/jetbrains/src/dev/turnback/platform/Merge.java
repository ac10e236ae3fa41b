package dev.turnback.platform;

import com.intellij.diff.merge.MergeResult;
import com.intellij.openapi.vfs.VirtualFile;
import com.intellij.util.Consumer;
import dev.turnback.support.Sandbox;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** What the IDE's merge dialog was asked to show. */
public record Merge(
    Editors editors, VirtualFile result, List<VirtualFile> files, Consumer<MergeResult> close) {
  /** The left text, the base and the right text. */
  public List<String> sides() {
    return files.stream()
        .map(it -> Sandbox.io(() -> Files.readString(Path.of(it.getPath()))))
        .toList();
  }

  /** As the dialog does, it leaves the result's document unsaved. */
  public void apply(String text) {
    editors.type(Path.of(result.getPath()), text);
    Screen.doOnUi(() -> close.consume(MergeResult.RESOLVED));
  }
}
