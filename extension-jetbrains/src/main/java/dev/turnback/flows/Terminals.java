package dev.turnback.flows;

import dev.turnback.client.Failure;
import dev.turnback.model.Command;
import dev.turnback.protocol.Launch;
import java.io.IOException;
import java.nio.file.Files;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Agents and other programs in terminal tabs. A session has at most one tab. */
final class Terminals {
  // A tab closes when its process ends, which would take the last words along. So one of these
  // fixed scripts runs the program. The launch reaches it as arguments, and is never parsed.
  private static final String WAIT = "printf '\\nPress Enter to close this tab. '; read -r line";
  private static final String STAY_ON_FAILURE = "\"$@\" || { " + WAIT + "; }";
  private static final String STAY = "\"$@\"; " + WAIT;

  /** The IDE runs a tab's command again when it reopens the project. By then the ticket is gone. */
  private static final String ONCE = "rm -- \"$1\" 2>/dev/null || exit 0; shift; ";

  private final Ide ide;
  private final Map<String, Ide.Tab> tabs = new HashMap<>();

  Terminals(Ide ide) {
    this.ide = ide;
  }

  /** Replaces the session's tab with one that only resumes the conversation. */
  void resume(String session, Launch launch) {
    replace(session, launch, List.of(STAY_ON_FAILURE, "turnback"));
  }

  /** Replaces the session's tab with one that does more, such as sending a prompt. */
  void startOnce(String session, Launch launch) {
    replace(session, launch, once(STAY_ON_FAILURE));
  }

  /** A program that belongs to no session. */
  void run(Launch launch) {
    open(launch, once(STAY_ON_FAILURE));
  }

  /** A program whose output is a result to be read. */
  void runAndStay(Launch launch) {
    open(launch, once(STAY));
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

  private synchronized void replace(String session, Launch launch, List<String> script) {
    Optional.ofNullable(tabs.remove(session)).ifPresent(Ide.Tab::close);
    open(launch, script).ifPresent(tab -> tabs.put(session, tab));
  }

  private Optional<Ide.Tab> open(Launch launch, List<String> script) {
    var argv = Stream.of(List.of("/bin/sh", "-c"), script, launch.argv()).flatMap(List::stream);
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

  private static List<String> once(String script) {
    try {
      var ticket = Files.createTempFile("turnback-", ".ticket");
      ticket.toFile().deleteOnExit();
      return List.of(ONCE + script, "turnback", ticket.toString());
    } catch (IOException error) {
      throw new Failure(
          "Could not write a temporary file: "
              + error.getMessage()
              + ". Free some space and try again.");
    }
  }
}
