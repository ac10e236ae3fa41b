package dev.turnback.views;

import dev.turnback.model.Command;
import dev.turnback.model.Look;
import dev.turnback.model.Node;
import dev.turnback.model.Point;
import dev.turnback.model.Words;
import dev.turnback.protocol.Checkpoint;
import dev.turnback.protocol.EventAction;
import dev.turnback.protocol.FolderParams;
import dev.turnback.protocol.HookState;
import dev.turnback.protocol.Icon;
import dev.turnback.protocol.Lane;
import dev.turnback.protocol.LaneBadge;
import dev.turnback.protocol.Methods;
import dev.turnback.protocol.Status;
import dev.turnback.workspace.Actions;
import dev.turnback.workspace.Workspace;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The rows of the Lanes, Steps and Status tabs. */
public record Lists(Workspace workspace, Actions actions) {
  public List<Node> lanes() {
    return workspace.request(Methods.LANES, FolderParams.of(workspace.folder)).lanes().stream()
        .map(
            lane ->
                new Node(lane.root(), Look.of(lane.row()).withLane(LaneBadge.of("", lane.colour())))
                    .withMenu(() -> menu(lane)))
        .toList();
  }

  /** The last commit, and the calls that have changed files since. */
  public List<Node> steps() {
    var steps = workspace.request(Methods.STEPS, FolderParams.of(workspace.folder));
    return Stream.concat(Stream.ofNullable(steps.since()), steps.steps().stream())
        .map(this::step)
        .toList();
  }

  public List<Node> status() {
    return actions.recording.status().map(Lists::status).orElse(List.of());
  }

  private List<Command> menu(Lane lane) {
    var offered = lane.row().actions().stream().map(action -> EventAction.of(action, false));
    var menu = new ArrayList<>(actions.menu(offered.toList(), lane.root()));
    menu.add(
        actions.command("Change Lane Colour", actions.flow("colourLane").withLane(lane.root())));
    return menu;
  }

  private Node step(Checkpoint step) {
    var point = new Point(null, step.id());
    Runnable diff = () -> actions.run(actions.flow("showChanges", point));
    var reveal = new Command("Show in Timeline", () -> workspace.ide.reveal(point));
    return new Node(step.id(), Look.aged(step.row(), step.time()))
        .withOpen(diff)
        .withMenu(() -> List.of(new Command("Show Changes", diff), reveal));
  }

  private static List<Node> status(Status status) {
    var looks = new ArrayList<Look>();
    var found = status.agents().stream().filter(it -> it.hooks() != HookState.NO_AGENT).toList();
    // With none, their rows say what to install.
    for (var agent : found.isEmpty() ? status.agents() : found) {
      var icon =
          switch (agent.hooks()) {
            case INSTALLED -> Icon.DONE;
            case BROKEN -> Icon.FAILED;
            case NO_AGENT -> Icon.DENIED;
            default -> Icon.WARNING;
          };
      looks.add(row(icon, agent.title(), agent.message(), agent.settings()));
    }
    looks.add(row(Icon.READ, "Folder", status.watcherMessage(), status.lane()));
    looks.add(row(Icon.DONE, "Protected", status.protection(), status.lane()));
    for (var gap : status.unprotected()) {
      looks.add(row(Icon.DENIED, "Not protected: " + gap.path(), gap.reason(), status.lane()));
    }
    looks.add(row(Icon.PACK, "Store", Words.size(status.storeBytes()), status.store()));
    status.gaps().forEach(gap -> looks.add(Look.of(gap)));
    for (var problem : status.problems()) {
      looks.add(row(Icon.FAILED, problem.message(), Words.fullTime(problem.time()), status.log()));
    }
    var nodes = new ArrayList<Node>();
    looks.forEach(look -> nodes.add(new Node("" + nodes.size(), look)));
    return nodes;
  }

  private static Look row(Icon icon, String label, String description, String path) {
    return Look.of(label, description, icon)
        .withTooltip(Words.join("\n", label, description, path));
  }
}
