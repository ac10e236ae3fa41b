package dev.turnback.workspace;

import dev.turnback.client.Failure;
import dev.turnback.model.Command;
import dev.turnback.protocol.TerminalTab;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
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

  /** It runs in {@code turnback tab}, which keeps it open after a failure. No shell parses it. */
  synchronized void open(TerminalTab wanted) {
    var program = workspace.program.get().command();
    var argv = new ArrayList<>(program);
    argv.addAll(List.of("tab", "--id=" + UUID.randomUUID()));
    if (wanted.session() != null) {
      Optional.ofNullable(tabs.remove(wanted.session())).ifPresent(Ide.Tab::close);
      argv.add("--of=" + wanted.session());
    }
    if (wanted.once()) {
      argv.add(once());
    }
    if (wanted.stay()) {
      argv.add("--stay");
    }
    var launch = wanted.launch();
    if (wanted.ownProgram()) {
      launch = launch.withArgv(Stream.concat(program.stream(), launch.argv().stream()).toList());
    }
    argv.add("--");
    argv.addAll(launch.argv());
    var tab = ide.openTerminal(launch.withArgv(argv));
    if (tab.isEmpty()) {
      var line = CommandLine.of(launch);
      ide.copy(line);
      ide.tell(
          "The IDE's Terminal plugin is not available, so the command for “"
              + launch.title()
              + "” was copied. Paste it in a terminal.",
          new Command("Copy Again", () -> ide.copy(line)));
    } else if (wanted.session() != null) {
      tabs.put(wanted.session(), tab.get());
    }
  }

  /** Returns whether the session has an open tab. */
  synchronized boolean type(String session, String keys) {
    return tabs.containsKey(session) && tabs.get(session).type(keys);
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
