package dev.turnback.flows;

import dev.turnback.client.Failure;
import dev.turnback.model.Command;
import dev.turnback.model.Question;
import dev.turnback.protocol.Empty;
import dev.turnback.protocol.Launch;
import dev.turnback.protocol.Methods;
import java.io.IOException;
import java.nio.file.Files;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * Agents and other programs in terminal tabs. A session has at most one: the server also ends those
 * that the IDE has restored, or that another editor has.
 */
final class Terminals {
  private final Workspace workspace;
  private final Ide ide;
  private final Map<String, Ide.Tab> tabs = new HashMap<>();

  Terminals(Workspace workspace) {
    this.workspace = workspace;
    ide = workspace.ide;
  }

  /** For an action that has no preview to say this. */
  void confirmRestart(String session) {
    var open = workspace.request(Methods.TABS, Empty.of());
    if (open.tabs().stream().anyMatch(tab -> tab.session().equals(session))) {
      ide.ask(new Question("Restart the Session's Tab?", open.restartWarning(), "Restart"));
    }
  }

  /** Replaces the session's tab with one that only resumes the conversation. */
  void resume(String session, Launch launch) {
    replace(session, launch, List.of("--of=" + session));
  }

  /** Replaces the session's tab with one that does more, such as sending a prompt. */
  void startOnce(String session, Launch launch) {
    replace(session, launch, List.of("--of=" + session, once()));
  }

  /** A program that belongs to no session. */
  void run(Launch launch) {
    open(launch, List.of(once()));
  }

  /** A program whose output is a result to be read. */
  void runAndStay(Launch launch) {
    open(launch, List.of(once(), "--stay"));
  }

  /** Puts {@code text} in the agent's input without sending it. */
  synchronized void offer(String session, String text) {
    // As a bracketed paste, in which a line break is not Enter. A control character could end it.
    var paste = "\u001b[200~" + text.replaceAll("[\\p{Cc}&&[^\n\t]]", "") + "\u001b[201~";
    if (!tabs.containsKey(session) || !tabs.get(session).type(paste)) {
      ide.copy(text);
      ide.tell("The session has no open tab, so the prompt was copied to the clipboard.");
    }
  }

  private synchronized void replace(String session, Launch launch, List<String> flags) {
    Optional.ofNullable(tabs.remove(session)).ifPresent(Ide.Tab::close);
    open(launch, flags).ifPresent(tab -> tabs.put(session, tab));
  }

  /** {@code turnback tab} keeps the tab open after a failure. No shell ever parses the launch. */
  private Optional<Ide.Tab> open(Launch launch, List<String> flags) {
    var program = workspace.program.get().command();
    var argv =
        Stream.of(
                program,
                List.of("tab", "--id=" + UUID.randomUUID()),
                flags,
                List.of("--"),
                launch.argv())
            .flatMap(List::stream);
    var tab = ide.openTerminal(launch.withArgv(argv.toList()));
    if (tab.isEmpty()) {
      var line = CommandLine.of(launch);
      ide.copy(line);
      ide.tell(
          "The IDE's Terminal plugin is not available, so the command for “"
              + launch.title()
              + "” was copied. Paste it in a terminal.",
          new Command("Copy Again", () -> ide.copy(line)));
    }
    return tab;
  }

  /** The IDE runs a tab's command again when it reopens the project. By then the ticket is gone. */
  private static String once() {
    try {
      var ticket = Files.createTempFile("turnback-", ".ticket");
      ticket.toFile().deleteOnExit();
      return "--once=" + ticket;
    } catch (IOException error) {
      throw new Failure(
          "Could not write a temporary file: "
              + error.getMessage()
              + ". Free some space and try again.");
    }
  }
}
