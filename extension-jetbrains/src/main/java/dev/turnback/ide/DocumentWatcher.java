package dev.turnback.ide;

import com.intellij.openapi.Disposable;
import com.intellij.openapi.application.ApplicationManager;
import com.intellij.openapi.application.ModalityState;
import com.intellij.openapi.editor.Document;
import com.intellij.openapi.editor.EditorFactory;
import com.intellij.openapi.editor.event.DocumentEvent;
import com.intellij.openapi.editor.event.DocumentListener;
import com.intellij.openapi.fileEditor.FileDocumentManager;
import com.intellij.openapi.project.Project;
import com.intellij.openapi.vfs.VirtualFile;
import com.intellij.openapi.vfs.VirtualFileManager;
import com.intellij.openapi.vfs.newvfs.BulkFileListener;
import com.intellij.openapi.vfs.newvfs.events.VFileContentChangeEvent;
import com.intellij.openapi.vfs.newvfs.events.VFileEvent;
import dev.turnback.client.Documents;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.swing.Timer;

/**
 * Follows the IDE's unsaved documents and saves. Only for the UI thread, apart from starting it.
 */
final class DocumentWatcher {
  /** A document can stop being unsaved without an event, as when a save has nothing to write. */
  private static final int RECHECK_MS = 1000;

  private final Project project;
  private final Timer recheck;
  private final AtomicBoolean scheduled = new AtomicBoolean();
  private final Documents documents;

  DocumentWatcher(Project project, Documents documents) {
    this.project = project;
    this.documents = documents;
    recheck = new Timer(RECHECK_MS, event -> schedule());
    recheck.setRepeats(false);
  }

  void start(Disposable lifetime) {
    EditorFactory.getInstance()
        .getEventMulticaster()
        .addDocumentListener(
            new DocumentListener() {
              @Override
              public void documentChanged(DocumentEvent event) {
                schedule();
              }
            },
            lifetime);
    ApplicationManager.getApplication()
        .getMessageBus()
        .connect(lifetime)
        .subscribe(
            VirtualFileManager.VFS_CHANGES,
            new BulkFileListener() {
              @Override
              public void after(List<? extends VFileEvent> events) {
                for (var event : events) {
                  if (event instanceof VFileContentChangeEvent change && change.isFromSave()) {
                    reportSave(change.getFile());
                  }
                }
              }
            });
    schedule();
  }

  void reportUnsaved() {
    var files = Set.copyOf(unsavedDocuments().keySet());
    documents.unsaved(files);
    if (!files.isEmpty()) {
      recheck.restart();
    }
  }

  void save(List<Path> files) {
    var unsaved = unsavedDocuments();
    unsaved.keySet().retainAll(files);
    unsaved.values().forEach(FileDocumentManager.getInstance()::saveDocument);
  }

  /** Later, because a reload from the disk looks like typing while it is under way. */
  private void schedule() {
    if (scheduled.compareAndSet(false, true)) {
      ApplicationManager.getApplication()
          .invokeLater(
              () -> {
                scheduled.set(false);
                reportUnsaved();
              },
              ModalityState.any(),
              project.getDisposed());
    }
  }

  private void reportSave(VirtualFile file) {
    var manager = FileDocumentManager.getInstance();
    var document = manager.getCachedDocument(file);
    if (document != null && file.isInLocalFileSystem()) {
      documents.saved(
          Path.of(file.getPath()),
          document.getImmutableCharSequence(),
          manager.getLineSeparator(file, project),
          file.getCharset());
    }
  }

  private static Map<Path, Document> unsavedDocuments() {
    var manager = FileDocumentManager.getInstance();
    var found = new HashMap<Path, Document>();
    for (var document : manager.getUnsavedDocuments()) {
      var file = manager.getFile(document);
      if (file != null && file.isInLocalFileSystem()) {
        found.put(Path.of(file.getPath()), document);
      }
    }
    return found;
  }
}
