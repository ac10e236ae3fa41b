package dev.turnback.flows;

import dev.turnback.client.Failure;
import dev.turnback.model.Checklist;
import dev.turnback.model.Look;
import dev.turnback.model.Words;
import dev.turnback.protocol.Adjustment;
import dev.turnback.protocol.ContextAction;
import dev.turnback.protocol.ContextParams;
import dev.turnback.protocol.ContextRun;
import dev.turnback.protocol.ContextSelection;
import dev.turnback.protocol.Icon;
import dev.turnback.protocol.Methods;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A selection of a session's context, while the person makes it. The server keeps it coherent. */
public final class ContextDraft implements Checklist {
  private final Workspace workspace;
  private final String session;

  /** By the id of a run or checkpoint. */
  private Map<String, Boolean> ticks = Map.of();

  private volatile ContextSelection selection;
  private volatile String problem;

  ContextDraft(Workspace workspace, String session) {
    this.workspace = workspace;
    this.session = session;
  }

  @Override
  public Sheet sheet() {
    var shown = selection;
    var reasons = shown.adjustments().stream().map(Adjustment::reason);
    var said =
        Stream.of(Stream.of(shown.label()), reasons, Stream.of(shown.disabled(), problem))
            .flatMap(lines -> lines)
            .filter(Objects::nonNull);
    return new Sheet(
        said.map(Words::sentence).collect(Collectors.joining("\n")),
        shown.runs().stream().map(ContextDraft::entry).toList(),
        shown.disabled() == null);
  }

  @Override
  public synchronized void tick(String id, boolean ticked) {
    var wanted = new LinkedHashMap<>(ticks);
    selection.runs().stream()
        .filter(run -> run.id().equals(id))
        .flatMap(run -> run.items().stream())
        .forEach(item -> wanted.remove(item.id()));
    wanted.put(id, ticked);
    selection = workspace.request(Methods.CONTEXT, params(wanted));
    ticks = wanted;
    problem = null;
  }

  /** Blocks. */
  public synchronized void recount() {
    selection = workspace.request(Methods.CONTEXT, params(ticks));
  }

  /** After a failure the dialog comes back, so that the ticks are not lost. */
  ContextSelection use(Terminals terminals) {
    recount();
    while (true) {
      var action = workspace.ide.editContext(this);
      try {
        if (action == ContextAction.APPLY && !mayRestart(terminals)) {
          continue;
        }
        return workspace.write(
            "Writing the session", Methods.CONTEXT, current().withAction(action));
      } catch (Failure failure) {
        problem = failure.explanation();
      }
    }
  }

  private boolean mayRestart(Terminals terminals) {
    try {
      terminals.confirmRestart(session);
      return true;
    } catch (CancellationException declined) {
      return false;
    }
  }

  private synchronized ContextParams current() {
    return params(ticks);
  }

  private ContextParams params(Map<String, Boolean> wanted) {
    var ids = wanted.keySet().stream().collect(Collectors.partitioningBy(wanted::get));
    return ContextParams.of(workspace.folder)
        .withSession(session)
        .withKeep(ids.get(true))
        .withDrop(ids.get(false));
  }

  private static Entry entry(ContextRun run) {
    var items =
        run.items().stream()
            .map(
                item ->
                    new Entry(
                        item.id(),
                        look(item.label(), item.description(), item.icon(), item.kept()),
                        item.kept(),
                        List.of()));
    return new Entry(
        run.id(),
        look(run.label(), run.description(), Icon.RUN, run.kept()),
        run.kept(),
        items.toList());
  }

  private static Look look(String label, String description, Icon icon, boolean kept) {
    return Look.of(label, description, icon).withTone(kept ? Look.Tone.NORMAL : Look.Tone.DIMMED);
  }
}
