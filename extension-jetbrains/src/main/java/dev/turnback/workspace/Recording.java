package dev.turnback.workspace;

import dev.turnback.client.Coalesced;
import dev.turnback.client.Failure;
import dev.turnback.model.Words;
import dev.turnback.protocol.FolderParams;
import dev.turnback.protocol.Methods;
import dev.turnback.protocol.Page;
import dev.turnback.protocol.Session;
import dev.turnback.protocol.SessionsParams;
import dev.turnback.protocol.Status;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;

/** Whether Turnback is recording, kept current. */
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
    var agents = status().map(Status::agents).orElse(List.of()).stream();
    var lines = agents.map(agent -> Words.sentence(agent.title() + ": " + agent.message()));
    return workspace.failure().orElse(lines.collect(Collectors.joining("\n")));
  }

  /** Connects at once if there is no connection, and reads everything again. */
  public void refresh() {
    readStatus();
    workspace.changed();
    workspace.importSessions();
  }

  /** One at a time, so that an older answer cannot replace a newer one. */
  private synchronized void readStatus() {
    status = workspace.request(Methods.STATUS, FolderParams.of(workspace.folder));
    listeners.forEach(Runnable::run);
  }

  private void readActivity() {
    realFolder = workspace.realFolder();
    var params = SessionsParams.of(workspace.folder).withPage(Page.of().withLimit(RECENT_SESSIONS));
    sessions = workspace.request(Methods.SESSIONS, params).sessions();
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
