package dev.turnback.flows;

import dev.turnback.client.Coalesced;
import dev.turnback.client.Failure;
import dev.turnback.model.Question;
import dev.turnback.model.Words;
import dev.turnback.protocol.AgentStatus;
import dev.turnback.protocol.FolderParams;
import dev.turnback.protocol.HookState;
import dev.turnback.protocol.MarkParams;
import dev.turnback.protocol.Methods;
import dev.turnback.protocol.Page;
import dev.turnback.protocol.Session;
import dev.turnback.protocol.SessionsParams;
import dev.turnback.protocol.SetupParams;
import dev.turnback.protocol.Status;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;

/** Whether Turnback is recording, kept current, and the flows that change it. */
public final class Recording {
  private static final long ACTIVITY_REST_MS = 500;

  /** The status costs far more than a list: the server asks each agent for its version. */
  private static final long STATUS_REST_MS = 15_000;

  private static final int RECENT_SESSIONS = 10;

  private final Workspace workspace;
  private final List<Runnable> listeners = new CopyOnWriteArrayList<>();
  private final Coalesced reloadStatus;
  private volatile Path realFolder;
  private volatile Status status;
  private volatile List<Session> sessions = List.of();

  Recording(Workspace workspace) {
    this.workspace = workspace;
    reloadStatus = new Coalesced(workspace::run, STATUS_REST_MS, () -> quietly(this::readStatus));
    workspace.onStatusChange(new Coalesced(workspace::run, 0, () -> quietly(this::readStatus)));
    workspace.onChange(
        new Coalesced(workspace::run, ACTIVITY_REST_MS, () -> quietly(this::readActivity)));
  }

  /** Calls {@code listener} on any thread, until the result is run. */
  public Runnable onChange(Runnable listener) {
    listeners.add(listener);
    return () -> listeners.remove(listener);
  }

  /** Empty until it has been read. */
  public Optional<Status> status() {
    return Optional.ofNullable(status);
  }

  /** The session that was last active in this folder, or else anywhere in the project. */
  public Optional<Session> latest() {
    var known = sessions;
    return known.stream()
        .filter(session -> realFolder.startsWith(session.lane()))
        .findFirst()
        .or(() -> known.stream().findFirst());
  }

  /** A word or two for the status bar. */
  public String state() {
    if (workspace.failure().isPresent()) {
      return "not connected";
    }
    if (sessions.stream().anyMatch(Session::active)) {
      return "recording";
    }
    return status().map(known -> known.recording() ? "ready" : "off").orElse("starting");
  }

  public String explanation() {
    return workspace
        .failure()
        .orElseGet(() -> status().map(known -> describe(known.agents())).orElse(""));
  }

  /** The person sees each file before it is edited. */
  public void start() {
    var agents = named(readStatus().toSetUp());
    if (agents.isEmpty()) {
      workspace.ide.tell(explanation());
      return;
    }
    var detail =
        "Turnback adds its hooks to:\n\n"
            + files(agents)
            + "\n\nYour other settings stay as they are. Stop Recording takes the hooks out again.";
    workspace.ide.ask(new Question("Start Recording?", detail, "Add Hooks"));
    var edited = setUp(agents, false);
    var broken = edited.stream().anyMatch(agent -> agent.hooks() == HookState.BROKEN);
    workspace.ide.tell(
        broken ? Ide.Level.WARNING : Ide.Level.INFORMATION,
        describe(edited) + "\nRestart any agent that is running.",
        List.of());
  }

  public void stop() {
    var agents = named(readStatus().toRemove());
    if (agents.isEmpty()) {
      workspace.ide.tell(explanation());
      return;
    }
    workspace.ide.ask(
        new Question(
            "Stop Recording?",
            "Turnback takes its hooks out of:\n\n" + files(agents) + "\n\nWhat was recorded stays.",
            "Remove Hooks"));
    setUp(agents, true);
    workspace.ide.tell("The hooks were removed.");
  }

  /** A checkpoint made by hand, in the folder's latest session. */
  public void mark() {
    var name = Question.Field.line("Name", "To find it by (optional)");
    workspace.ide.ask(new Question("Create Checkpoint", "", "Create", name));
    workspace.write(
        "Making the checkpoint",
        Methods.MARK,
        MarkParams.of(workspace.folder).withMessage(name.valueOrNull()));
  }

  /** Connects at once if there is no connection, and reads everything again. */
  public void refresh() {
    readStatus();
    workspace.changed();
  }

  private List<AgentStatus> setUp(List<AgentStatus> agents, boolean remove) {
    try {
      agents.forEach(
          agent ->
              workspace.request(
                  Methods.SETUP, SetupParams.of().withAgent(agent.name()).withRemove(remove)));
    } finally {
      refresh();
    }
    return named(agents.stream().map(AgentStatus::name).toList());
  }

  private List<AgentStatus> named(List<String> names) {
    return status.agents().stream().filter(agent -> names.contains(agent.name())).toList();
  }

  private static String files(List<AgentStatus> agents) {
    return Words.bulleted(
        agents.stream().map(agent -> agent.settings() + " (" + agent.title() + ")").toList());
  }

  private static String describe(List<AgentStatus> agents) {
    return agents.stream()
        .map(agent -> Words.sentence(agent.title() + ": " + agent.message()))
        .collect(Collectors.joining("\n"));
  }

  /** One at a time, so that an older answer cannot replace a newer one. */
  private synchronized Status readStatus() {
    status = workspace.request(Methods.STATUS, FolderParams.of(workspace.folder));
    listeners.forEach(Runnable::run);
    return status;
  }

  private void readActivity() {
    realFolder = workspace.realFolder();
    sessions =
        workspace
            .request(
                Methods.SESSIONS,
                SessionsParams.of(workspace.folder).withPage(Page.of().withLimit(RECENT_SESSIONS)))
            .sessions();
    reloadStatus.run();
  }

  private void quietly(Runnable read) {
    try {
      workspace.checkConnected();
      read.run();
    } catch (Failure failure) {
      // The views meet the same failure, and show it.
      sessions = List.of();
    }
    listeners.forEach(Runnable::run);
  }
}
