package dev.turnback.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertNull;
import static org.junit.Assert.assertTrue;

import dev.turnback.client.Progress;
import dev.turnback.flows.Actions;
import dev.turnback.flows.ContextDraft;
import dev.turnback.flows.Ide;
import dev.turnback.flows.Review;
import dev.turnback.flows.Workspace;
import dev.turnback.model.Command;
import dev.turnback.model.Node;
import dev.turnback.model.Point;
import dev.turnback.model.Question;
import dev.turnback.model.Sides;
import dev.turnback.protocol.ContextAction;
import dev.turnback.protocol.Launch;
import dev.turnback.protocol.Methods;
import dev.turnback.protocol.RecordText;
import dev.turnback.views.Timeline;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Function;
import org.junit.rules.ExternalResource;

/** The plugin without the platform: the real flows and server, and a script in place of dialogs. */
public final class Person extends ExternalResource implements Ide {
  public record Told(Level level, String text, List<Command> buttons) {}

  public final Sandbox sandbox = new Sandbox();
  public final List<Told> told = new CopyOnWriteArrayList<>();
  public final List<Launch> tabs = new CopyOnWriteArrayList<>();
  public final List<String> typed = new CopyOnWriteArrayList<>();
  public final Set<Path> refreshed = ConcurrentHashMap.newKeySet();

  /** The text of each file that has unsaved edits. */
  public final Map<Path, String> buffers = new ConcurrentHashMap<>();

  public Workspace workspace;
  public Actions actions;
  public Timeline timeline;
  public boolean hasTerminal = true;
  public String clipboard;
  public String text;
  public List<Sides> diffs;
  public Path opened;
  public Point revealed;

  private final Queue<Function<Object, Object>> dialogs = new ConcurrentLinkedQueue<>();
  private final List<Throwable> bugs = new CopyOnWriteArrayList<>();

  @Override
  protected void before() {
    sandbox.before();
    workspace =
        new Workspace(
            sandbox.project.toString(), this, () -> new ProcessBuilder(sandbox.program.toString()));
    actions = new Actions(workspace);
    timeline = new Timeline(workspace, actions);
  }

  @Override
  protected void after() {
    workspace.close();
    sandbox.after();
    assertEquals(List.of(), bugs);
    assertEquals("Dialogs that never came", 0, dialogs.size());
  }

  /** The next dialog is a question with this title. The answers are by the fields' labels. */
  public void answers(String title, Map<String, String> answers) {
    expects(
        Question.class,
        question -> {
          assertEquals(title, question.title());
          answers.forEach(
              (label, answer) -> {
                var field =
                    question.fields().stream()
                        .filter(it -> it.label.equals(label))
                        .findFirst()
                        .orElseThrow();
                assertTrue(
                    answer + " in " + field.choices,
                    field.choices.isEmpty() || field.choices.contains(answer));
                field.set(answer);
              });
          assertEquals(Optional.empty(), question.unanswered());
        });
  }

  public void reviews(Consumer<Review> script) {
    expects(Review.class, script);
  }

  public void edits(Function<ContextDraft, ContextAction> script) {
    dialogs.add(dialog -> script.apply((ContextDraft) dialog));
  }

  public <T> void expects(Class<T> type, Consumer<T> script) {
    dialogs.add(
        dialog -> {
          script.accept(type.cast(dialog));
          return null;
        });
  }

  public void cancels() {
    dialogs.add(
        dialog -> {
          throw new CancellationException();
        });
  }

  /** Walks down the timeline by the starts of labels. */
  public Node row(String... labels) {
    var node = find(timeline.roots(), labels[0]);
    for (var index = 1; index < labels.length; index++) {
      node = find(node.children().get(), labels[index]);
    }
    return node;
  }

  public static Node find(List<Node> nodes, String label) {
    return nodes.stream()
        .filter(node -> node.toString().startsWith(label))
        .findFirst()
        .orElseThrow(() -> new AssertionError("No " + label + " in " + nodes));
  }

  public static void choose(List<Command> menu, String label) {
    var command =
        menu.stream()
            .filter(it -> it.label().equals(label))
            .findFirst()
            .orElseThrow(() -> new AssertionError("No " + label + " in " + menu));
    assertNull(command.disabled());
    command.work().run();
  }

  public static void choose(Node node, String label) {
    choose(node.menu().get(), label);
  }

  public Told wasTold(String part) {
    return Until.take(part, told, it -> it.text().contains(part));
  }

  @Override
  public void ask(Question question) {
    show(question);
  }

  @Override
  public void review(Review review) {
    show(review);
    assertTrue(review.sheet().acceptable());
  }

  @Override
  public ContextAction editContext(ContextDraft draft) {
    return (ContextAction) show(draft);
  }

  @Override
  public <T> T withProgress(String title, boolean cancellable, Function<Progress, T> work) {
    return work.apply(new Progress() {});
  }

  @Override
  public void tell(Level level, String said, List<Command> buttons) {
    told.add(new Told(level, said, buttons));
  }

  @Override
  public Path chooseFileToWrite(String name) {
    return sandbox.home.resolve(name);
  }

  @Override
  public void copy(String copied) {
    clipboard = copied;
  }

  @Override
  public void showDiffs(List<Sides> files, int selected) {
    diffs = files;
  }

  @Override
  public void showText(String name, String shown) {
    text = shown;
  }

  @Override
  public void reveal(Point point) {
    revealed = point;
  }

  @Override
  public void openProject(Path root) {
    opened = root;
  }

  @Override
  public Optional<Tab> openTerminal(Launch launch) {
    if (!hasTerminal) {
      return Optional.empty();
    }
    tabs.add(launch);
    return Optional.of(
        new Tab() {
          @Override
          public void close() {
            tabs.remove(launch);
          }

          @Override
          public boolean type(String keys) {
            return tabs.contains(launch) && typed.add(keys);
          }
        });
  }

  @Override
  public Set<Path> unsavedFiles() {
    var files = Set.copyOf(buffers.keySet());
    workspace.documents.unsaved(files);
    return files;
  }

  @Override
  public void save(List<Path> files) {
    for (var file : files) {
      var content = buffers.remove(file);
      sandbox.write(file.toString(), content);
      workspace.documents.saved(file, content, "\n", UTF_8);
    }
  }

  @Override
  public void refresh(Set<Path> files) {
    refreshed.addAll(files);
  }

  @Override
  public void log(String message, Throwable cause) {
    if (cause != null) {
      bugs.add(cause);
    }
  }

  private Object show(Object dialog) {
    assertFalse("Nobody expected " + dialog, dialogs.isEmpty());
    return dialogs.remove().apply(dialog);
  }

  /** Records a run named "Talk" with this many replies. */
  public void recordReplies(int count) {
    var folder = workspace.folder;
    workspace.request(Methods.RECORD_PROMPT, RecordText.of(folder, "one", "Talk"));
    for (int number = 0; number < count; number++) {
      workspace.request(Methods.RECORD_REPLY, RecordText.of(folder, "one", "Reply " + number));
    }
  }
}
