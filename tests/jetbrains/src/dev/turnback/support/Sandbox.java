package dev.turnback.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertTrue;

import com.google.gson.JsonParser;
import dev.turnback.protocol.Launch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.rules.ExternalResource;

/**
 * A temporary home with a project in it, and the only way for a test to start a process.
 *
 * <p>Turnback reads agents' transcripts and edits their settings, so nothing may see a real home.
 * The plugin is given {@link #program}, which clears the environment whoever starts it.
 */
public final class Sandbox extends ExternalResource {
  public static final Path TOOLS = Path.of(System.getProperty("turnback.tools"));

  /** Notes its folder and arguments, in place of opening a session. */
  private static final String AGENT =
      """
      #!/bin/sh
      [ "$1" = --version ] && exec echo '2.1.358 (Claude Code)'
      printf '%s\\0' "$PWD" "$@" >"$HOME/launch.part" && mv "$HOME/launch.part" "$HOME/launch"
      """;

  public Path root;
  public Path home;
  public Path project;
  public Path program;

  @Override
  public void before() {
    root = io(() -> Files.createTempDirectory("turnback-").toRealPath());
    home = root.resolve("home");
    project = home.resolve("shop");
    io(() -> Files.createDirectories(project));
    addProgram("claude", AGENT);
    var variables =
        environment().entrySet().stream()
            .map(it -> "'" + it + "'")
            .collect(Collectors.joining(" "));
    program =
        addProgram(
            "turnback",
            "#!/bin/sh\nexec env -i %s '%s' \"$@\"\n"
                .formatted(variables, TOOLS.resolve("turnback")));
  }

  @Override
  public void after() {
    turnback("daemon", "stop");
    run(List.of("rm", "-rf", root.toString()), root.getParent(), "");
  }

  public Path addProgram(String name, String script) {
    var file = root.resolve("bin").resolve(name);
    write(file.toString(), script);
    assertTrue(file.toFile().setExecutable(true));
    return file;
  }

  public void write(String path, String text) {
    io(() -> Files.createDirectories(project.resolve(path).getParent()));
    io(() -> Files.writeString(project.resolve(path), text));
  }

  /** Null if it is not there. */
  public String read(String path) {
    return Files.exists(project.resolve(path))
        ? io(() -> Files.readString(project.resolve(path)))
        : null;
  }

  public String turnback(String... arguments) {
    return run(
        Stream.concat(Stream.of(program.toString()), Stream.of(arguments)).toList(), project, "");
  }

  public String shell(String command) {
    return run(List.of("sh", "-c", command), project, "");
  }

  public void commit() {
    shell("git init -qb main && git add -A && git commit -qm 'Open the shop'");
  }

  /** The {@code turnback lsp} processes that this test run has going. */
  public static List<ProcessHandle> bridges() {
    return ProcessHandle.current()
        .children()
        .filter(child -> child.info().commandLine().orElse("").endsWith(" lsp"))
        .toList();
  }

  public long daemon() {
    return JsonParser.parseString(turnback("--json", "status"))
        .getAsJsonObject()
        .get("pid")
        .getAsLong();
  }

  /**
   * Runs it as a terminal would, and returns the agent's folder and arguments, if it was started.
   */
  public List<String> launch(Launch launch) {
    return launch(launch, "\n");
  }

  /** The same, where the person presses {@code keys}. */
  public List<String> launch(Launch launch, String keys) {
    io(() -> Files.deleteIfExists(home.resolve("launch")));
    var variables = launch.env().entrySet().stream().map(Object::toString);
    run(
        Stream.of(Stream.of("env"), variables, launch.argv().stream())
            .flatMap(words -> words)
            .toList(),
        Path.of(launch.cwd()),
        keys);
    var noted = read("../launch");
    return noted == null ? List.of() : List.of(noted.split("\0"));
  }

  /** The transcript that a launch resumes. */
  public String resumed(Launch launch) {
    var said = launch(launch);
    assertEquals("--resume", said.get(1));
    return read(
        "../.claude/projects/"
            + said.get(0).replaceAll("[^A-Za-z0-9]", "-")
            + "/"
            + said.get(2)
            + ".jsonl");
  }

  /** Fails unless it exits with 0. */
  String run(List<String> argv, Path folder, String input) {
    var builder = new ProcessBuilder(argv).directory(folder.toFile()).redirectErrorStream(true);
    builder.environment().clear();
    builder.environment().putAll(environment());
    return io(
        () -> {
          var process = builder.start();
          try (var stdin = process.getOutputStream()) {
            stdin.write(input.getBytes(UTF_8));
          } catch (IOException unread) {
            // It ended without reading, and its exit code says how.
          }
          var output = new String(process.getInputStream().readAllBytes(), UTF_8);
          assertEquals(argv + " said: " + output, 0, process.waitFor());
          return output;
        });
  }

  private Map<String, String> environment() {
    return Map.of(
        "HOME",
        home.toString(),
        "TURNBACK_HOME",
        home.resolve(".turnback").toString(),
        "PATH",
        root.resolve("bin") + ":/usr/bin:/bin",
        "TMPDIR",
        root.toString(),
        "LANG",
        "C.UTF-8",
        "GIT_AUTHOR_NAME",
        "Test",
        "GIT_AUTHOR_EMAIL",
        "test@example.invalid",
        "GIT_COMMITTER_NAME",
        "Test",
        "GIT_COMMITTER_EMAIL",
        "test@example.invalid");
  }

  public static <T> T io(Callable<T> work) {
    try {
      return work.call();
    } catch (Exception error) {
      throw new AssertionError(error);
    }
  }
}
