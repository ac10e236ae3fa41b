package dev.turnback.ide;

import com.intellij.ide.impl.ProjectUtil;
import com.intellij.notification.Notification;
import com.intellij.notification.NotificationAction;
import com.intellij.notification.NotificationType;
import com.intellij.openapi.diagnostic.Logger;
import com.intellij.openapi.fileChooser.FileChooserFactory;
import com.intellij.openapi.fileChooser.FileSaverDescriptor;
import com.intellij.openapi.fileEditor.FileEditorManager;
import com.intellij.openapi.fileEditor.OpenFileDescriptor;
import com.intellij.openapi.ide.CopyPasteManager;
import com.intellij.openapi.project.Project;
import com.intellij.openapi.vfs.LocalFileSystem;
import com.intellij.openapi.vfs.VfsUtil;
import com.intellij.testFramework.LightVirtualFile;
import dev.turnback.client.Progress;
import dev.turnback.model.Command;
import dev.turnback.model.Point;
import dev.turnback.model.Sides;
import dev.turnback.protocol.Launch;
import dev.turnback.protocol.MergeFiles;
import dev.turnback.protocol.NoticeLevel;
import dev.turnback.workspace.Ide;
import dev.turnback.workspace.OpenQuestion;
import java.awt.datatransfer.StringSelection;
import java.io.File;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CancellationException;
import java.util.function.Function;

/** Dialogs, notifications and files, on the IntelliJ Platform. */
record PlatformIde(Project project) implements Ide {
  private static final Logger LOG = Logger.getInstance(PlatformIde.class);

  @Override
  public int ask(OpenQuestion question) {
    return Ui.get(
        project,
        () -> {
          var dialog = new QuestionDialog(project, service().workspace, question);
          if (!dialog.showAndGet()) {
            throw new CancellationException();
          }
          return dialog.pressed();
        });
  }

  @Override
  public <T> T withProgress(Function<Progress, T> work) {
    try (var progress = new BackgroundProgress(project)) {
      return work.apply(progress);
    }
  }

  @Override
  public void tell(NoticeLevel level, String text, List<Command> buttons) {
    var type =
        switch (level) {
          case WARNING -> NotificationType.WARNING;
          case ERROR -> NotificationType.ERROR;
          default -> NotificationType.INFORMATION;
        };
    var notification = new Notification("Turnback", "Turnback", Plain.html(text), type);
    // They stay after a click, since the dialog that one opens may be cancelled.
    for (var button : buttons) {
      Runnable work = () -> service().workspace.run(button.work());
      notification.addAction(NotificationAction.createSimple(Plain.title(button.label()), work));
    }
    Ui.later(project, () -> notification.notify(project));
  }

  @Override
  public Path chooseFileToWrite(String title, Path proposed) {
    var folder = LocalFileSystem.getInstance().findFileByIoFile(proposed.getParent().toFile());
    var chosen =
        Ui.get(
            project,
            () ->
                FileChooserFactory.getInstance()
                    .createSaveFileDialog(new FileSaverDescriptor(title, ""), project)
                    .save(folder, proposed.getFileName().toString()));
    if (chosen == null) {
      throw new CancellationException();
    }
    return chosen.getFile().toPath();
  }

  @Override
  public void copy(String text) {
    Ui.later(project, () -> CopyPasteManager.getInstance().setContents(new StringSelection(text)));
  }

  @Override
  public void showDiffs(List<Sides> files, int selected) {
    Ui.later(project, () -> DiffPage.show(project, files, selected));
  }

  @Override
  public void showText(String name, String text) {
    // The suffix keeps a label such as "Edit notes.md" from choosing the language.
    var title =
        Plain.title(name.substring(0, Math.min(name.length(), 48))).replaceAll("[/\\\\]", "∕")
            + ".txt";
    Ui.later(
        project,
        () -> {
          var file = new LightVirtualFile(title, text.replaceAll("\r\n?", "\n"));
          file.setWritable(false);
          FileEditorManager.getInstance(project).openFile(file, true);
        });
  }

  @Override
  public void reveal(Point point) {
    Ui.later(project, () -> Tabs.open(project, tabs -> tabs.reveal(point)));
  }

  @Override
  public void openProject(Path root) {
    Ui.later(project, () -> ProjectUtil.openOrImport(root, null, true));
  }

  @Override
  public void openFile(Path file, int line) {
    var found = LocalFileSystem.getInstance().refreshAndFindFileByIoFile(file.toFile());
    if (found != null) {
      Ui.later(
          project,
          () -> {
            var place = new OpenFileDescriptor(project, found, line - 1, 0);
            FileEditorManager.getInstance(project).openEditor(place, true);
          });
    }
  }

  @Override
  public void merge(MergeFiles files) {
    MergeWindow.show(project, files);
  }

  @Override
  public Optional<Tab> openTerminal(Launch launch) {
    return Ui.get(
        project,
        () -> {
          try {
            return Optional.ofNullable(project.getService(TerminalTabs.class))
                .map(tabs -> tabs.open(launch));
          } catch (LinkageError changed) {
            LOG.warn("The Terminal plugin's experimental API has changed", changed);
            return Optional.empty();
          }
        });
  }

  @Override
  public void reportUnsaved() {
    Ui.run(project, service().documents::reportUnsaved);
  }

  @Override
  public void save(List<Path> files) {
    Ui.run(project, () -> service().documents.save(files));
  }

  @Override
  public void refresh(Set<Path> files) {
    // Only a folder's refresh notices what was created or deleted in it.
    var affected = new TreeSet<Path>();
    var root = Path.of(service().workspace.folder);
    for (var file : files) {
      affected.add(file);
      for (var folder = file.getParent();
          folder != null && affected.add(folder) && !root.startsWith(folder); ) {
        folder = folder.getParent();
      }
    }
    VfsUtil.markDirtyAndRefresh(
        true, false, true, affected.stream().map(Path::toFile).toArray(File[]::new));
  }

  @Override
  public void log(String message, Throwable cause) {
    LOG.warn(message, cause);
  }

  private TurnbackProject service() {
    if (project.isDisposed()) {
      throw new CancellationException();
    }
    return TurnbackProject.of(project);
  }
}
