package dev.turnback.platform;

import com.intellij.mock.MockApplication;
import com.intellij.openapi.actionSystem.AnActionEvent;
import com.intellij.openapi.actionSystem.CommonDataKeys;
import com.intellij.openapi.actionSystem.DataContext;
import com.intellij.openapi.application.ApplicationManager;
import com.intellij.openapi.editor.Document;
import com.intellij.openapi.editor.Editor;
import com.intellij.openapi.editor.EditorFactory;
import com.intellij.openapi.editor.event.DocumentListener;
import com.intellij.openapi.editor.event.EditorEventMulticaster;
import com.intellij.openapi.editor.event.EditorFactoryListener;
import com.intellij.openapi.editor.markup.GutterIconRenderer;
import com.intellij.openapi.fileEditor.FileDocumentManager;
import com.intellij.openapi.project.Project;
import com.intellij.openapi.util.Disposer;
import com.intellij.openapi.vfs.SavingRequestor;
import com.intellij.openapi.vfs.VirtualFile;
import com.intellij.openapi.vfs.VirtualFileManager;
import com.intellij.openapi.vfs.newvfs.events.VFileContentChangeEvent;
import dev.turnback.support.Sandbox;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;

/** Open documents: typing makes one unsaved, and saving writes it and announces that. */
public final class Editors {
  private final List<Buffer> open = new CopyOnWriteArrayList<>();
  private volatile EditorFactoryListener watcher;
  private final Set<Buffer> unsaved = new HashSet<>();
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
        application,
        EditorFactory.class,
        Map.of(
            "getEventMulticaster",
            call -> multicaster,
            "addEditorFactoryListener",
            call -> watcher = call.getArgument(0),
            "getAllEditors",
            call -> open.stream().map(it -> it.editor).toArray(Editor[]::new)));
    Fakes.register(
        application,
        FileDocumentManager.class,
        Map.of(
            "getUnsavedDocuments",
            call -> unsaved.stream().map(it -> it.document).toArray(Document[]::new),
            "isDocumentUnsaved",
            call -> unsaved.contains(find(call.getArgument(0))),
            "getFile",
            call -> find(call.getArgument(0)).file,
            "getCachedDocument",
            call -> find(call.getArgument(0)).document,
            "saveDocumentAsIs",
            call -> save(find(call.getArgument(0))),
            "getLineSeparator",
            call -> separator,
            "saveDocument",
            call -> save(find(call.getArgument(0)))));
  }

  public void open(Project project, Path path) {
    Screen.doOnUi(
        () -> {
          buffer(path).project = project;
          watcher.editorCreated(null);
        });
  }

  /** The text of each marked stretch of lines. */
  public List<String> marked(Path path) {
    return Screen.onUi(() -> buffer(path).marks.values().stream().map(Buffer.Mark::lines).toList());
  }

  public String tooltip(Path path, String lines) {
    return Screen.onUi(() -> icon(path, lines).getTooltipText());
  }

  public void chooseInGutter(Path path, String lines, String item) {
    Screen.doOnUi(
        () ->
            Stream.of(icon(path, lines).getPopupMenuActions().getChildren(null))
                .filter(it -> item.equals(it.getTemplatePresentation().getText()))
                .findFirst()
                .orElseThrow()
                .actionPerformed(AnActionEvent.createFromDataContext("Test", null, key -> null)));
  }

  public void type(Path path, String text) {
    Screen.doOnUi(
        () -> {
          var buffer = buffer(path);
          buffer.text = text;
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
    return Map.of(
            CommonDataKeys.PROJECT.getName(),
            project,
            CommonDataKeys.EDITOR.getName(),
            buffer.editor,
            CommonDataKeys.VIRTUAL_FILE.getName(),
            buffer.file)
        ::get;
  }

  /** The IDE reads a saved document again when its file has changed. */
  void reload(File file) {
    Screen.doOnUi(
        () -> {
          for (var buffer : open) {
            if (buffer.path.equals(file.toPath()) && file.isFile() && !unsaved.contains(buffer)) {
              buffer.text = Sandbox.io(() -> Files.readString(buffer.path));
              listeners.forEach(listener -> listener.documentChanged(null));
            }
          }
        });
  }

  VirtualFile file(Path path) {
    return Screen.onUi(() -> buffer(path).file);
  }

  void closeAll() {
    open.clear();
    unsaved.clear();
    separator = "\n";
  }

  private GutterIconRenderer icon(Path path, String lines) {
    return buffer(path).marks.values().stream()
        .filter(it -> it.lines().equals(lines))
        .findFirst()
        .orElseThrow()
        .icon();
  }

  private Void save(Buffer buffer) {
    Sandbox.io(() -> Files.writeString(buffer.path, buffer.text.replace("\n", separator)));
    unsaved.remove(buffer);
    var event = new VFileContentChangeEvent(new SavingRequestor() {}, buffer.file, 0, 1, false);
    ApplicationManager.getApplication()
        .getMessageBus()
        .syncPublisher(VirtualFileManager.VFS_CHANGES)
        .after(List.of(event));
    return null;
  }

  private Buffer find(Object part) {
    return open.stream()
        .filter(it -> it.file == part || it.document == part)
        .findFirst()
        .orElseThrow();
  }

  private Buffer buffer(Path path) {
    if (open.stream().noneMatch(it -> it.path.equals(path))) {
      open.add(new Buffer(path));
    }
    return open.stream().filter(it -> it.path.equals(path)).findFirst().orElseThrow();
  }
}
