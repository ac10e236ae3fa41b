package dev.turnback.flows;

import dev.turnback.client.Failure;
import dev.turnback.model.Command;
import dev.turnback.model.Question;
import dev.turnback.model.Question.Field;
import dev.turnback.model.Sides;
import dev.turnback.model.Words;
import dev.turnback.protocol.Action;
import dev.turnback.protocol.Colour;
import dev.turnback.protocol.CompareParams;
import dev.turnback.protocol.DeleteLaneParams;
import dev.turnback.protocol.FolderParams;
import dev.turnback.protocol.Form;
import dev.turnback.protocol.GoBack;
import dev.turnback.protocol.Lane;
import dev.turnback.protocol.LaneWork;
import dev.turnback.protocol.MadeLane;
import dev.turnback.protocol.Methods;
import dev.turnback.protocol.NewLane;
import dev.turnback.protocol.NewLaneParams;
import dev.turnback.protocol.SetLaneParams;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Making lanes, and what each action on a lane does. */
public final class LaneFlows {
  private final Workspace workspace;
  private final Terminals terminals;
  private final GoingBack goingBack;
  private final Diffs diffs;

  LaneFlows(Workspace workspace, Terminals terminals, GoingBack goingBack, Diffs diffs) {
    this.workspace = workspace;
    this.terminals = terminals;
    this.goingBack = goingBack;
    this.diffs = diffs;
  }

  public List<Command> menu(Lane lane) {
    var menu = new ArrayList<Command>();
    lane.row().actions().forEach(action -> command(action, () -> lane).ifPresent(menu::add));
    menu.add(new Command("Change Lane Colour", () -> recolour(lane)));
    return menu;
  }

  /** Empty unless it is an action on a lane. The lane is looked up when it is chosen. */
  Optional<Command> command(Action action, String name) {
    return command(
        action,
        () ->
            workspace.request(Methods.LANES, FolderParams.of(workspace.folder)).lanes().stream()
                .filter(lane -> lane.name().equals(name))
                .findFirst()
                .orElseThrow(
                    () ->
                        new Failure(
                            "There is no lane named " + name + " now. See the Lanes tab.")));
  }

  private Optional<Command> command(Action action, Supplier<Lane> subject) {
    Consumer<Lane> work =
        switch (action.kind()) {
          case OPEN_LANE -> this::open;
          case COMPARE_LANE -> this::compare;
          case LAND_LANE ->
              lane -> goingBack.start(GoBack.of(workspace.folder, Form.LAND).withLane(lane.root()));
          case FORK_LANE ->
              lane -> make(NewLaneParams.of(workspace.folder).withSource(lane.root()));
          case ARCHIVE_LANE -> lane -> set(settings(lane).withArchived(true));
          case UNARCHIVE_LANE -> lane -> set(settings(lane).withArchived(false));
          case DELETE_LANE -> this::delete;
          default -> null;
        };
    return Optional.ofNullable(work)
        .map(it -> new Command(action.label(), action.disabled(), () -> it.accept(subject.get())));
  }

  /** From the files as they are now. */
  public void create() {
    make(NewLaneParams.of(workspace.folder));
  }

  static Field nameField() {
    return Field.line("Lane and branch", "Named after its source");
  }

  /** A lane of files only, with no conversation. */
  void make(NewLaneParams from) {
    var name = nameField();
    workspace.ide.ask(new Question("New Lane", "", "Create", name));
    var made =
        workspace.write(
            "Making the lane",
            Methods.NEW_LANE,
            from.withLane(NewLane.of().withName(name.valueOrNull())));
    setUp(made);
  }

  void setUp(MadeLane made) {
    announce(made.lane(), made.notes());
    if (made.setup() != null) {
      terminals.run(made.setup());
    }
  }

  void announce(Lane lane, List<String> notes) {
    workspace.changed();
    var text =
        Words.join(
            " ",
            "The lane " + lane.name() + " is in " + lane.root() + ".",
            String.join(" ", notes));
    workspace.ide.tell(text, new Command("Open in New Window", () -> open(lane)));
  }

  private void open(Lane lane) {
    workspace.ide.openProject(Path.of(lane.root()));
  }

  private void compare(Lane lane) {
    var comparison =
        workspace.read(
            "Comparing", Methods.COMPARE, CompareParams.of(workspace.folder, lane.root()));
    var left = comparison.left().lane().name();
    var right = comparison.right().lane().name();
    var title = left + " ↔ " + right;
    var pages = new ArrayList<>(diffs.versions(title, comparison.files(), left, right));
    pages.add(
        0, new Sides("Summary", title, summary(comparison.left()), summary(comparison.right())));
    workspace.ide.showDiffs(pages, 0);
  }

  private static Sides.Side summary(LaneWork work) {
    return new Sides.Side(work.lane().name(), () -> work.summary().replace(" · ", "\n"));
  }

  private SetLaneParams settings(Lane lane) {
    return SetLaneParams.of(workspace.folder, lane.root());
  }

  private void set(SetLaneParams params) {
    workspace.request(Methods.SET_LANE, params);
    workspace.changed();
  }

  private void recolour(Lane lane) {
    var colours = new LinkedHashMap<String, Colour>();
    Stream.of(Colour.values())
        .filter(it -> it != Colour.UNRECOGNISED)
        .forEach(it -> colours.put(it.wireName(), it));
    var colour = Field.choice("Colour", colours.keySet());
    if (colours.containsValue(lane.colour())) {
      colour.set(lane.colour().wireName());
    }
    workspace.ide.ask(
        new Question(
            "Lane Colour", "For " + lane.name() + " and its later forks.", "Change", colour));
    set(settings(lane).withColour(colours.get(colour.value())));
  }

  private void delete(Lane lane) {
    var params = DeleteLaneParams.of(workspace.folder, lane.root());
    var planned = workspace.read("Looking at the lane", Methods.DELETE_LANE, params);
    var losses = planned.losses();
    var detail =
        Words.join(
            "\n\n",
            "This removes "
                + lane.root()
                + ". A last snapshot is kept, from which a new lane can be made.",
            String.join("\n\n", planned.notes()),
            losses.isEmpty()
                ? null
                : "Not captured, and lost for good:\n" + Words.bulleted(losses));
    workspace.ide.ask(new Question("Delete the Lane " + lane.name() + "?", detail, "Delete"));
    var notes =
        workspace
            .write("Deleting the lane", Methods.DELETE_LANE, params.withConfirmed(losses))
            .notes();
    workspace.changed();
    workspace.ide.tell(
        Words.join(" ", "The lane " + lane.name() + " was deleted.", String.join(" ", notes)));
  }
}
