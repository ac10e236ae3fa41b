package dev.turnback.platform;

import static dev.turnback.platform.Screen.onUi;
import static org.junit.Assert.assertTrue;

import com.intellij.diff.chains.DiffRequestChain;
import com.intellij.diff.contents.EmptyContent;
import com.intellij.diff.requests.ContentDiffRequest;
import com.intellij.ide.trustedProjects.TrustedProjects;
import com.intellij.mock.MockProject;
import com.intellij.notification.Notification;
import com.intellij.notification.NotificationAction;
import com.intellij.notification.Notifications;
import com.intellij.notification.NotificationsAdapter;
import com.intellij.openapi.Disposable;
import com.intellij.openapi.actionSystem.AnActionEvent;
import com.intellij.openapi.editor.LazyRangeMarkerFactory;
import com.intellij.openapi.fileEditor.FileEditorManager;
import com.intellij.openapi.fileEditor.OpenFileDescriptor;
import com.intellij.openapi.options.Configurable;
import com.intellij.openapi.project.Project;
import com.intellij.openapi.startup.ProjectActivity;
import com.intellij.openapi.util.Condition;
import com.intellij.openapi.util.Disposer;
import com.intellij.openapi.vfs.VirtualFile;
import com.intellij.openapi.wm.StatusBar;
import com.intellij.openapi.wm.StatusBarWidget;
import com.intellij.openapi.wm.StatusBarWidgetFactory;
import com.intellij.openapi.wm.ToolWindow;
import com.intellij.openapi.wm.ToolWindowFactory;
import com.intellij.openapi.wm.ToolWindowManager;
import com.intellij.terminal.frontend.toolwindow.TerminalToolWindowTabsManager;
import com.intellij.ui.content.Content;
import com.intellij.ui.content.ContentManager;
import com.intellij.util.ui.UIUtil;
import dev.turnback.support.Sandbox;
import dev.turnback.support.Until;
import java.awt.BorderLayout;
import java.awt.Window;
import java.io.File;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import javax.swing.JCheckBox;
import javax.swing.JFrame;
import javax.swing.JLabel;
import javax.swing.JTabbedPane;
import javax.swing.MenuSelectionManager;
import org.junit.rules.TestRule;
import org.junit.runner.Description;
import org.junit.runners.model.MultipleFailureException;
import org.junit.runners.model.Statement;

/** One project in the stand-in IDE, with the plugin's parts made from plugin.xml. */
public final class StandIn implements TestRule {
  private static final StandInApplication APPLICATION = new StandInApplication();

  public final Sandbox sandbox = new Sandbox();
  public final Editors editors = APPLICATION.editors;
  public final Terminal terminal = new Terminal();
  public final List<String> copied = new CopyOnWriteArrayList<>();
  public final List<File> refreshed = new CopyOnWriteArrayList<>();
  public final List<VirtualFile> opened = new CopyOnWriteArrayList<>();
  public final List<Merge> merges = new CopyOnWriteArrayList<>();

  /** Where an editor was opened, as {@code path:line}. */
  public final List<String> places = new CopyOnWriteArrayList<>();

  public boolean hasTerminal = true;
  public boolean trusted = true;
  public MockProject project;

  final List<Throwable> bugs = new CopyOnWriteArrayList<>();
  final List<DiffRequestChain> diffs = new CopyOnWriteArrayList<>();
  final Map<String, String> settings = new ConcurrentHashMap<>();
  JFrame frame;

  private final List<Notification> notifications = new CopyOnWriteArrayList<>();
  private final Disposable lifetime = Disposer.newDisposable();
  private JTabbedPane tabs;
  private StatusBarWidget.TextPresentation widget;
  private volatile boolean closed;

  @Override
  public Statement apply(Statement test, Description description) {
    return sandbox.apply(
        new Statement() {
          @Override
          public void evaluate() throws Throwable {
            APPLICATION.current = StandIn.this;
            settings.put("turnback.serverPath", sandbox.program.toString());
            try {
              test.evaluate();
            } catch (Throwable failure) {
              Screen.shoot("failed-" + description.getMethodName());
              bugs.add(
                  new AssertionError(
                      "Rows: "
                          + onUi(Screen::rows)
                          + ", told: "
                          + notifications.stream().map(Notification::getContent).toList(),
                      failure));
            } finally {
              close();
            }
            MultipleFailureException.assertEmpty(bugs);
          }
        },
        description);
  }

  /** Opens the project and the tool window. */
  public void open() {
    Screen.doOnUi(
        () -> {
          project =
              new MockProject(APPLICATION.getPicoContainer(), lifetime) {
                @Override
                public String getBasePath() {
                  return sandbox.project.toString();
                }

                @Override
                public Condition<?> getDisposed() {
                  return nothing -> closed;
                }
              };
          TrustedProjects.setProjectTrusted(project, trusted);
          registerServices();
          Descriptor.make("postStartupActivity", "implementation", ProjectActivity.class)
              .execute(project, null);
          showWindow();
        });
    // No test starts with hooks, and the offer to add them moves the rows below it.
    if (trusted) {
      Screen.text("Record every tool call");
    }
  }

  public void close() {
    Screen.doOnUi(
        () -> {
          if (!closed) {
            closed = true;
            MenuSelectionManager.defaultManager().clearSelectedPath();
            Stream.of(Window.getWindows()).forEach(Window::dispose);
            Disposer.dispose(lifetime);
            editors.closeAll();
          }
        });
  }

  public void showTab(String name) {
    Screen.doOnUi(() -> tabs.setSelectedIndex(tabs.indexOfTab(name)));
  }

  public String statusBar() {
    return onUi(widget::getText);
  }

  public void clickInStatusBar(String id) {
    var factory = Descriptor.widget(id);
    Screen.doOnUi(
        () -> factory.createWidget(project).getPresentation().getClickConsumer().consume(null));
  }

  /** Clicks a box on the settings page, and applies that. */
  public void flipSetting(String label) {
    var page = Descriptor.make("applicationConfigurable", "instance", Configurable.class);
    Screen.doOnUi(
        () -> {
          UIUtil.findComponentsOfType(page.createComponent(), JCheckBox.class).stream()
              .filter(box -> box.getText().equals(label))
              .forEach(JCheckBox::doClick);
          assertTrue(page.isModified());
          Sandbox.io(
              () -> {
                page.apply();
                return null;
              });
        });
  }

  public Notification notification(String part) {
    return Until.take(
        "a notification with " + part, notifications, it -> it.getContent().contains(part));
  }

  public void press(Notification notification, String label) {
    var action =
        (NotificationAction)
            notification.getActions().stream()
                .filter(it -> label.equals(it.getTemplatePresentation().getText()))
                .findFirst()
                .orElseThrow();
    Screen.doOnUi(
        () ->
            action.actionPerformed(
                AnActionEvent.createFromDataContext("Test", null, key -> null), notification));
  }

  /** Runs one of plugin.xml's actions in a file's editor. */
  public void perform(String id, String file) {
    Screen.doOnUi(
        () -> {
          var action = Descriptor.action(id);
          var event =
              AnActionEvent.createFromAnAction(
                  action, null, "Test", editors.context(project, sandbox.project.resolve(file)));
          action.update(event);
          assertTrue(event.getPresentation().isEnabled());
          action.actionPerformed(event);
        });
  }

  /** The two texts on which the diff viewer would open next. */
  public List<String> diff() {
    var chain = Until.take("the diff viewer", diffs, any -> true);
    var request =
        (ContentDiffRequest)
            Sandbox.io(() -> chain.getRequests().get(chain.getIndex()).process(chain, null));
    return request.getContents().stream()
        .map(it -> it instanceof EmptyContent ? "(none)" : it.toString())
        .toList();
  }

  private void registerServices() {
    for (var service : Descriptor.elements()) {
      var isTerminals = service.hasAttribute("serviceInterface");
      if (service.getTagName().equals("projectService") && (hasTerminal || !isTerminals)) {
        var name = service.getAttribute("serviceImplementation");
        var made =
            Sandbox.io(
                () -> Descriptor.load(name).getConstructor(Project.class).newInstance(project));
        project
            .getPicoContainer()
            .registerComponentInstance(
                isTerminals ? service.getAttribute("serviceInterface") : name, made);
        if (made instanceof Disposable disposable) {
          Disposer.register(project, disposable);
        }
      }
    }
    project.registerService(TerminalToolWindowTabsManager.class, terminal);
    Fakes.register(project, LazyRangeMarkerFactory.class, Map.of());
    Fakes.register(
        project,
        FileEditorManager.class,
        Map.of(
            "openEditor",
            call -> {
              OpenFileDescriptor place = call.getArgument(0);
              places.add(place.getFile().getPath() + ":" + (place.getLine() + 1));
              return List.of();
            },
            "openFile",
            call -> {
              opened.add(call.getArgument(0));
              return null;
            }));
    project
        .getMessageBus()
        .connect()
        .subscribe(
            Notifications.TOPIC,
            new NotificationsAdapter() {
              @Override
              public void notify(Notification notification) {
                notifications.add(notification);
              }
            });
  }

  private void showWindow() {
    tabs = new JTabbedPane();
    var contents =
        Fakes.of(
            ContentManager.class,
            Map.of(
                "addContent",
                    call -> {
                      tabs.addTab(
                          call.<Content>getArgument(0).getDisplayName(),
                          call.<Content>getArgument(0).getComponent());
                      return null;
                    },
                "setSelectedContent",
                    call -> {
                      tabs.setSelectedComponent(call.<Content>getArgument(0).getComponent());
                      return null;
                    }));
    var window =
        Fakes.of(
            ToolWindow.class,
            Map.of(
                "getContentManager",
                call -> contents,
                "activate",
                call -> {
                  call.<Runnable>getArgument(0).run();
                  return null;
                }));
    Fakes.register(project, ToolWindowManager.class, Map.of("getToolWindow", call -> window));
    Descriptor.make("toolWindow", "factoryClass", ToolWindowFactory.class)
        .createToolWindowContent(project, window);

    var status = new JLabel(" ");
    var made =
        Descriptor.make("statusBarWidgetFactory", "implementation", StatusBarWidgetFactory.class)
            .createWidget(project);
    widget = (StatusBarWidget.TextPresentation) made.getPresentation();
    made.install(
        Fakes.of(
            StatusBar.class,
            Map.of(
                "updateWidget",
                call -> {
                  status.setText(widget.getText());
                  return null;
                })));
    status.setText(widget.getText());
    frame = new JFrame();
    frame.setGlassPane(new GlassPane());
    frame.setUndecorated(true);
    frame.add(tabs);
    frame.add(status, BorderLayout.SOUTH);
    frame.setSize(760, 860);
    frame.setVisible(true);
  }
}
