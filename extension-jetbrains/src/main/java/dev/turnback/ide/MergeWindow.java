package dev.turnback.ide;

import com.intellij.diff.DiffManager;
import com.intellij.diff.DiffRequestFactory;
import com.intellij.diff.InvalidDiffRequestException;
import com.intellij.openapi.fileEditor.FileDocumentManager;
import com.intellij.openapi.project.Project;
import com.intellij.openapi.vfs.LocalFileSystem;
import com.intellij.openapi.vfs.VirtualFile;
import dev.turnback.client.Failure;
import dev.turnback.client.Threads;
import dev.turnback.protocol.MergeFiles;
import java.io.File;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** The IDE's three-way merge, on the temporary files that the server has written. */
final class MergeWindow {
  private MergeWindow() {}

  /** Blocks until it is closed. Cancelling puts the markers back, which tells the server. */
  static void show(Project project, MergeFiles files) {
    var result = find(files.result());
    var sides =
        Stream.of(files.current(), files.base(), files.other()).map(MergeWindow::find).toList();
    var titles = List.of(files.currentTitle(), "Result", files.otherTitle());
    var closed = new CompletableFuture<Void>();
    Ui.run(
        project,
        () -> {
          try {
            var request =
                DiffRequestFactory.getInstance()
                    .createMergeRequestFromFiles(
                        project,
                        result,
                        sides,
                        Plain.title(files.title()),
                        titles,
                        outcome -> {
                          save(result);
                          closed.complete(null);
                        });
            DiffManager.getInstance().showMerge(project, request);
          } catch (InvalidDiffRequestException error) {
            throw new Failure(
                "The IDE cannot merge " + files.path() + ". Choose Overwrite, or edit it by hand.");
          }
        });
    Threads.await(closed);
  }

  private static void save(VirtualFile file) {
    var manager = FileDocumentManager.getInstance();
    var document = manager.getCachedDocument(file);
    if (document != null) {
      manager.saveDocumentAsIs(document);
    }
  }

  private static VirtualFile find(String path) {
    var file = LocalFileSystem.getInstance().refreshAndFindFileByIoFile(new File(path));
    if (file == null) {
      throw new Failure("The IDE cannot find " + path + ". Try again.");
    }
    return file;
  }
}
