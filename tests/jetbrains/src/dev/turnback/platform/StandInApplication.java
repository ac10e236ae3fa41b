package dev.turnback.platform;

import static org.mockito.Mockito.mock;

import com.intellij.diff.DiffContentFactory;
import com.intellij.diff.DiffManager;
import com.intellij.diff.DiffRequestFactory;
import com.intellij.diff.contents.DocumentContent;
import com.intellij.diff.contents.EmptyContent;
import com.intellij.diff.merge.MergeRequest;
import com.intellij.ide.DataManager;
import com.intellij.ide.util.PropertiesComponent;
import com.intellij.mock.MockApplication;
import com.intellij.openapi.actionSystem.ActionManager;
import com.intellij.openapi.actionSystem.DataContext;
import com.intellij.openapi.application.ApplicationManager;
import com.intellij.openapi.application.ModalityState;
import com.intellij.openapi.extensions.Extensions;
import com.intellij.openapi.fileTypes.FileTypeRegistry;
import com.intellij.openapi.ide.CopyPasteManager;
import com.intellij.openapi.progress.ProgressIndicator;
import com.intellij.openapi.progress.ProgressManager;
import com.intellij.openapi.progress.Task;
import com.intellij.openapi.project.Project;
import com.intellij.openapi.project.ProjectManager;
import com.intellij.openapi.ui.DialogWrapperPeerFactory;
import com.intellij.openapi.util.Condition;
import com.intellij.openapi.util.Disposer;
import com.intellij.openapi.vfs.LocalFileSystem;
import com.intellij.openapi.vfs.VirtualFileManager;
import com.intellij.openapi.vfs.encoding.EncodingManager;
import com.intellij.ui.TreeUIHelper;
import com.intellij.ui.content.ContentFactory;
import com.intellij.ui.content.ContentFactoryImpl;
import java.awt.EventQueue;
import java.awt.datatransfer.DataFlavor;
import java.awt.datatransfer.Transferable;
import java.io.File;
import java.util.List;
import java.util.Map;

/** The one application of the test run. It passes what the plugin does on to the open project. */
final class StandInApplication extends MockApplication {

  final Editors editors;
  volatile StandIn current;

  StandInApplication() {
    super(Disposer.newDisposable());
    ApplicationManager.setApplication(
        this, () -> mock(FileTypeRegistry.class, org.mockito.Mockito.RETURNS_MOCKS), this);
    Extensions.registerAreaClass("IDEA_PROJECT", null);
    Thread.setDefaultUncaughtExceptionHandler((thread, error) -> current.bugs.add(error));
    editors = new Editors(this);
    registerService(ContentFactory.class, new ContentFactoryImpl());
    registerService(ActionManager.class, SwingActions.manager());
    registerService(DialogWrapperPeerFactory.class, SwingDialogs.factory(() -> current.frame));
    DataContext nothing = key -> null;
    Fakes.register(this, DataManager.class, Map.of("getDataContext", call -> nothing));
    Fakes.register(this, TreeUIHelper.class, Map.of());
    Fakes.register(this, EncodingManager.class, Map.of());
    Fakes.register(
        this,
        ProgressManager.class,
        Map.of(
            "run",
            call ->
                executeOnPooledThread(
                    () ->
                        call.<Task>getArgument(0)
                            .run(Fakes.of(ProgressIndicator.class, Map.of())))));
    Fakes.register(
        this,
        ProjectManager.class,
        Map.of("getOpenProjects", call -> new Project[] {current.project}));
    Fakes.register(
        this,
        PropertiesComponent.class,
        Map.of(
            "getValue",
            call -> current.settings.getOrDefault(call.<String>getArgument(0), ""),
            "isValueSet",
            call -> current.settings.containsKey(call.<String>getArgument(0)),
            "setValue",
            call -> current.settings.put(call.getArgument(0), call.getArgument(1).toString())));
    Fakes.register(
        this,
        CopyPasteManager.class,
        Map.of(
            "setContents",
            call ->
                current.copied.add(
                    (String)
                        call.<Transferable>getArgument(0)
                            .getTransferData(DataFlavor.stringFlavor))));
    Fakes.register(
        this,
        DiffManager.class,
        Map.of("showDiff", call -> current.diffs.add(call.getArgument(1))));
    Fakes.register(
        this,
        DiffRequestFactory.class,
        Map.of(
            "createMergeRequestFromFiles",
            call -> {
              current.merges.add(
                  new Merge(
                      editors, call.getArgument(1), call.getArgument(2), call.getArgument(5)));
              return Fakes.of(MergeRequest.class, Map.of());
            }));
    Fakes.register(
        this,
        DiffContentFactory.class,
        Map.of(
            "createEmpty", call -> new EmptyContent(),
            "create",
                call ->
                    Fakes.of(
                        DocumentContent.class, Map.of("toString", ask -> call.getArgument(1)))));
    var disk =
        Fakes.of(
            LocalFileSystem.class,
            Map.of(
                "refreshIoFiles",
                call -> {
                  call.<List<File>>getArgument(0).forEach(editors::reload);
                  return current.refreshed.addAll(call.<List<File>>getArgument(0));
                },
                "refreshAndFindFileByIoFile",
                call -> editors.file(call.<File>getArgument(0).toPath())));
    Fakes.register(this, VirtualFileManager.class, Map.of("getFileSystem", call -> disk));
  }

  @Override
  public boolean isHeadlessEnvironment() {
    return false;
  }

  @Override
  public boolean isDispatchThread() {
    return EventQueue.isDispatchThread();
  }

  @Override
  public void invokeLater(Runnable work) {
    EventQueue.invokeLater(work);
  }

  @Override
  public void invokeLater(Runnable work, ModalityState state) {
    invokeLater(work);
  }

  // The platform declares these with a raw type.
  @SuppressWarnings({"rawtypes", "unchecked"})
  @Override
  public void invokeLater(Runnable work, Condition expired) {
    invokeLater(
        () -> {
          if (!expired.value(null)) {
            work.run();
          }
        });
  }

  @SuppressWarnings("rawtypes")
  @Override
  public void invokeLater(Runnable work, ModalityState state, Condition expired) {
    invokeLater(work, expired);
  }
}
