package dev.turnback.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertNull;
import static org.junit.Assert.assertTrue;

import dev.turnback.client.Progress;
import dev.turnback.model.Command;
import dev.turnback.model.Node;
import dev.turnback.model.Point;
import dev.turnback.model.Sides;
import dev.turnback.model.Words;
import dev.turnback.protocol.Button;
import dev.turnback.protocol.ChecklistKind;
import dev.turnback.protocol.FieldOption;
import dev.turnback.protocol.Launch;
import dev.turnback.protocol.MergeFiles;
import dev.turnback.protocol.Methods;
import dev.turnback.protocol.NoticeLevel;
import dev.turnback.protocol.Question;
import dev.turnback.protocol.RecordText;
import dev.turnback.views.Timeline;
import dev.turnback.workspace.Actions;
import dev.turnback.workspace.Ide;
import dev.turnback.workspace.OpenQuestion;
import dev.turnback.workspace.Workspace;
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
import java.util.function.ToIntFunction;
import org.junit.rules.ExternalResource;

/**
 * The plugin without the platform: the real routine and server, and a script in place of dialogs.
 */
public final class Person extends ExternalResource implements Ide {
  public record Told(NoticeLevel level, String text, List<Command> buttons) {}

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

  private final Queue<ToIntFunction<OpenQuestion>> dialogs = new ConcurrentLinkedQueue<>();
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

  /** The next dialog is a question with this title. Fields and options go by their labels. */
  public void answers(String title, Map<String, String> answers) {
    fills(
        open -> {
          assertEquals(title, open.question().title());
          answers.forEach((label, answer) -> answer(open, label, answer));
        });
  }

  public static void answer(OpenQuestion open, String label, String answer) {
    var field =
        open.question().fields().stream()
            .filter(it -> it.label().equals(label))
            .findFirst()
            .orElseThrow();
    var option =
        field.options().stream()
            .filter(it -> Words.join(", ", it.label(), it.description()).equals(answer))
            .findFirst();
    assertTrue(answer + " in " + field.options(), field.options().isEmpty() || option.isPresent());
    open.answers.put(field.name(), option.map(FieldOption::value).orElse(answer));
  }

  /** The next dialog is a question, whose first button is pressed after {@code script}. */
  public void fills(Consumer<OpenQuestion> script) {
    dialogs.add(
        open -> {
          script.accept(open);
          return 0;
        });
  }

  public void expects(Consumer<Question> script) {
    fills(open -> script.accept(open.question()));
  }

  public void reviews(Consumer<Checklist> script) {
    fills(
        open -> {
          assertEquals(ChecklistKind.FILES, open.question().checklist().kind());
          script.accept(new Checklist(workspace, open));
        });
  }

  /** {@code script} returns the label of the button to press. */
  public void edits(Function<Checklist, String> script) {
    dialogs.add(
        open -> {
          assertEquals(ChecklistKind.CONTEXT, open.question().checklist().kind());
          var label = script.apply(new Checklist(workspace, open));
          return open.question().buttons().stream().map(Button::label).toList().indexOf(label);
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
  public int ask(OpenQuestion open) {
    assertFalse("Nobody expected " + open.question(), dialogs.isEmpty());
    var chosen = dialogs.remove().applyAsInt(open);
    assertEquals(Optional.empty(), open.unanswered());
    assertNull(open.question().buttons().get(chosen).disabled());
    return chosen;
  }

  @Override
  public <T> T withProgress(Function<Progress, T> work) {
    return work.apply(new Progress() {});
  }

  @Override
  public void tell(NoticeLevel level, String said, List<Command> buttons) {
    told.add(new Told(level, said, buttons));
  }

  @Override
  public Path chooseFileToWrite(String title, Path proposed) {
    return proposed;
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
  public void openFile(Path file, int line) {
    opened = file;
  }

  @Override
  public void merge(MergeFiles files) {
    throw new AssertionError("Nobody expected " + files);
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
  public void reportUnsaved() {
    workspace.documents.unsaved(Set.copyOf(buffers.keySet()));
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

  /** Records a run named "Talk" with this many replies. */
  public void recordReplies(int count) {
    var folder = workspace.folder;
    workspace.request(Methods.RECORD_PROMPT, RecordText.of(folder, "one", "Talk"));
    for (int number = 0; number < count; number++) {
      workspace.request(Methods.RECORD_REPLY, RecordText.of(folder, "one", "Reply " + number));
    }
  }
}
