package dev.turnback.ide;

import com.intellij.ide.impl.ProjectUtil;
import com.intellij.notification.Notification;
import com.intellij.notification.NotificationAction;
import com.intellij.notification.NotificationType;
import com.intellij.openapi.diagnostic.Logger;
import com.intellij.openapi.fileChooser.FileChooserFactory;
import com.intellij.openapi.fileChooser.FileSaverDescriptor;
import com.intellij.openapi.fileEditor.FileEditorManager;
import com.intellij.openapi.ide.CopyPasteManager;
import com.intellij.openapi.project.Project;
import com.intellij.openapi.ui.DialogWrapper;
import com.intellij.openapi.vfs.VfsUtil;
import com.intellij.openapi.vfs.VirtualFile;
import com.intellij.testFramework.LightVirtualFile;
import dev.turnback.client.Progress;
import dev.turnback.flows.ContextDraft;
import dev.turnback.flows.Ide;
import dev.turnback.flows.Review;
import dev.turnback.flows.Workspace;
import dev.turnback.model.Command;
import dev.turnback.model.Point;
import dev.turnback.model.Question;
import dev.turnback.model.Sides;
import dev.turnback.protocol.ContextAction;
import dev.turnback.protocol.Launch;
import java.awt.datatransfer.StringSelection;
import java.io.File;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CancellationException;
import java.util.function.Function;
import java.util.function.Supplier;

/** The flows' dialogs, notifications and files, on the IntelliJ Platform. */
final class PlatformIde implements Ide {
  private static final Logger LOG = Logger.getInstance(PlatformIde.class);

  private final Project project;
  private final DocumentWatcher documents;

  PlatformIde(Project project, DocumentWatcher documents) {
    this.project = project;
    this.documents = documents;
  }

  @Override
  public void ask(Question question) {
    confirm(() -> new QuestionDialog(project, question));
  }

  @Override
  public void review(Review review) {
    confirm(() -> new ReviewDialog(project, review));
  }

  @Override
  public ContextAction editContext(ContextDraft draft) {
    return confirm(() -> new ContextDialog(project, workspace(), draft)).chosen();
  }

  @Override
  public <T> T withProgress(String title, boolean cancellable, Function<Progress, T> work) {
    return BackgroundProgress.show(project, title, cancellable, work);
  }

  @Override
  public void tell(Level level, String text, List<Command> buttons) {
    var type =
        switch (level) {
          case INFORMATION -> NotificationType.INFORMATION;
          case WARNING -> NotificationType.WARNING;
          case ERROR -> NotificationType.ERROR;
        };
    Ui.later(
        project,
        () -> {
          var notification = new Notification("Turnback", "Turnback", Plain.html(text), type);
          // They stay after a click, since the dialog that one opens may be cancelled.
          buttons.forEach(
              button ->
                  notification.addAction(
                      NotificationAction.createSimple(
                          Plain.title(button.label()), () -> workspace().run(button.work()))));
          notification.notify(project);
        });
  }

  @Override
  public Path chooseFileToWrite(String name) {
    var chosen =
        Ui.get(
            project,
            () ->
                FileChooserFactory.getInstance()
                    .createSaveFileDialog(new FileSaverDescriptor("Export History", ""), project)
                    .save((VirtualFile) null, name));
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
    Ui.later(project, () -> DiffViewer.show(project, files, selected));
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
  public Set<Path> unsavedFiles() {
    return Ui.get(project, documents::unsaved);
  }

  @Override
  public void save(List<Path> files) {
    Ui.run(project, () -> documents.save(files));
  }

  @Override
  public void refresh(Set<Path> files) {
    // Only a folder's refresh notices what was created or deleted in it.
    var affected = new TreeSet<Path>();
    var root = Path.of(workspace().folder);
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

  private <T extends DialogWrapper> T confirm(Supplier<T> make) {
    return Ui.get(
        project,
        () -> {
          var dialog = make.get();
          if (!dialog.showAndGet()) {
            throw new CancellationException();
          }
          return dialog;
        });
  }

  private Workspace workspace() {
    if (project.isDisposed()) {
      throw new CancellationException();
    }
    return TurnbackProject.of(project).workspace;
  }
}
