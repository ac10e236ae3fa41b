package dev.turnback.platform;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.intellij.mock.MockApplication;
import com.intellij.openapi.actionSystem.CommonDataKeys;
import com.intellij.openapi.actionSystem.DataContext;
import com.intellij.openapi.application.ApplicationManager;
import com.intellij.openapi.editor.CaretModel;
import com.intellij.openapi.editor.Document;
import com.intellij.openapi.editor.Editor;
import com.intellij.openapi.editor.EditorFactory;
import com.intellij.openapi.editor.event.DocumentListener;
import com.intellij.openapi.editor.event.EditorEventMulticaster;
import com.intellij.openapi.fileEditor.FileDocumentManager;
import com.intellij.openapi.project.Project;
import com.intellij.openapi.util.Disposer;
import com.intellij.openapi.vfs.SavingRequestor;
import com.intellij.openapi.vfs.VirtualFile;
import com.intellij.openapi.vfs.VirtualFileManager;
import com.intellij.openapi.vfs.newvfs.events.VFileContentChangeEvent;
import dev.turnback.support.Sandbox;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;

/** Open documents: typing makes one unsaved, and saving writes it and announces that. */
public final class Editors {
  private record Buffer(Path path, VirtualFile file, Document document, StringBuffer text) {}

  private final List<Buffer> open = new ArrayList<>();
  private final List<Buffer> unsaved = new ArrayList<>();
  private final List<DocumentListener> listeners = new CopyOnWriteArrayList<>();
  private volatile String separator = "\n";

  Editors(MockApplication application) {
    var multicaster =
        Fakes.of(
            EditorEventMulticaster.class,
            Map.of(
                "addDocumentListener",
                call -> {
                  listeners.add(call.getArgument(0));
                  Disposer.register(
                      call.getArgument(1),
                      () -> listeners.remove(call.<DocumentListener>getArgument(0)));
                  return null;
                }));
    Fakes.register(
        application, EditorFactory.class, Map.of("getEventMulticaster", call -> multicaster));
    Fakes.register(
        application,
        FileDocumentManager.class,
        Map.of(
            "getUnsavedDocuments",
                call -> unsaved.stream().map(Buffer::document).toArray(Document[]::new),
            "getFile", call -> find(call.getArgument(0)).file(),
            "getCachedDocument", call -> find(call.getArgument(0)).document(),
            "getLineSeparator", call -> separator,
            "saveDocument",
                call -> {
                  save(find(call.getArgument(0)));
                  return null;
                }));
  }

  public void type(Path path, String text) {
    Screen.doOnUi(
        () -> {
          var buffer = buffer(path);
          buffer.text().replace(0, buffer.text().length(), text);
          unsaved.add(buffer);
          listeners.forEach(listener -> listener.documentChanged(null));
        });
  }

  public void save(Path path, String lineSeparator) {
    Screen.doOnUi(
        () -> {
          separator = lineSeparator;
          save(buffer(path));
        });
  }

  /** As when the person undoes every edit: it stops being unsaved, and no event says so. */
  public void discard(Path path) {
    Screen.doOnUi(() -> unsaved.remove(buffer(path)));
  }

  /** What an action is given in that file's editor, with the caret in the first line. */
  DataContext context(Project project, Path path) {
    var buffer = buffer(path);
    var caret = Fakes.of(CaretModel.class, Map.of());
    var editor =
        Fakes.of(
            Editor.class,
            Map.of("getDocument", call -> buffer.document(), "getCaretModel", call -> caret));
    return Map.of(
            CommonDataKeys.PROJECT.getName(),
            project,
            CommonDataKeys.EDITOR.getName(),
            editor,
            CommonDataKeys.VIRTUAL_FILE.getName(),
            buffer.file())
        ::get;
  }

  void closeAll() {
    unsaved.clear();
    separator = "\n";
  }

  private void save(Buffer buffer) {
    Sandbox.io(
        () -> Files.writeString(buffer.path(), buffer.text().toString().replace("\n", separator)));
    unsaved.remove(buffer);
    var event = new VFileContentChangeEvent(new SavingRequestor() {}, buffer.file(), 0, 1, false);
    ApplicationManager.getApplication()
        .getMessageBus()
        .syncPublisher(VirtualFileManager.VFS_CHANGES)
        .after(List.of(event));
  }

  private Buffer find(Object part) {
    return open.stream()
        .filter(it -> it.file() == part || it.document() == part)
        .findFirst()
        .orElseThrow();
  }

  private Buffer buffer(Path path) {
    return open.stream()
        .filter(it -> it.path().equals(path))
        .findFirst()
        .orElseGet(
            () -> {
              var text = new StringBuffer(Sandbox.io(() -> Files.readString(path)));
              var file =
                  Fakes.of(
                      VirtualFile.class,
                      Map.of(
                          "getPath",
                          call -> path.toString(),
                          "isInLocalFileSystem",
                          call -> true,
                          "getCharset",
                          call -> UTF_8));
              var buffer =
                  new Buffer(
                      path,
                      file,
                      Fakes.of(
                          Document.class,
                          Map.of("getImmutableCharSequence", call -> text.toString())),
                      text);
              open.add(buffer);
              return buffer;
            });
  }
}
