package dev.turnback.flows;

import dev.turnback.client.Failure;
import dev.turnback.model.Point;
import dev.turnback.model.Question;
import dev.turnback.model.Question.Field;
import dev.turnback.protocol.CheckpointParams;
import dev.turnback.protocol.CompactFirst;
import dev.turnback.protocol.ContinueParams;
import dev.turnback.protocol.FolderParams;
import dev.turnback.protocol.HookState;
import dev.turnback.protocol.Methods;
import dev.turnback.protocol.NewLane;
import dev.turnback.protocol.Page;
import dev.turnback.protocol.RunsParams;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;

/** Opens a new session from a checkpoint: here, with another agent, or in a new lane. */
final class Continuing {
  private static final String ORIGINAL = "Re-run the original prompts";
  private static final String EDITED = "Send this prompt first";
  private static final String COMPACT = "Compact first";

  private final Workspace workspace;
  private final Terminals terminals;
  private final LaneFlows lanes;
  private final AtomicBoolean starting = new AtomicBoolean();

  Continuing(Workspace workspace, Terminals terminals, LaneFlows lanes) {
    this.workspace = workspace;
    this.terminals = terminals;
    this.lanes = lanes;
  }

  /** A held Enter key makes one session, not many. */
  void here(Point point) {
    if (starting.compareAndSet(false, true)) {
      try {
        start(from(point));
      } finally {
        starting.set(false);
      }
    }
  }

  void withAnotherAgent(Point point) {
    var agents =
        workspace
            .read("Looking for agents", Methods.STATUS, FolderParams.of(workspace.folder))
            .agents()
            .stream()
            .filter(agent -> agent.hooks() != HookState.NO_AGENT)
            .toList();
    if (agents.isEmpty()) {
      throw new Failure("No agent was found on this machine. Install one, and try again.");
    }
    var runs =
        RunsParams.of(workspace.folder)
            .withSession(point.session())
            .withPage(Page.of().withLimit(0));
    var own = workspace.request(Methods.RUNS, runs).session().agent();
    var targets = new LinkedHashMap<String, ContinueParams>();
    agents.stream()
        .filter(agent -> !agent.name().equals(own))
        .forEach(
            agent ->
                targets.put(
                    agent.title() + ", with the conversation",
                    from(point).withAgent(agent.name())));
    agents.forEach(
        agent ->
            targets.put(
                agent.title() + ", a fresh session from a brief",
                from(point).withAgent(agent.name()).withSummary(true)));

    var who = Field.choice("Who continues", targets.keySet());
    var file = new Field(Question.Kind.FILE, "Attach a file", "A spec, a log or an image", "");
    var prompt = new Field(Question.Kind.TEXT, "First prompt", "None: the agent waits for you", "");
    workspace.ide.ask(
        new Question("Continue With Another Agent", "", "Continue", who, file, prompt));
    var attached =
        Stream.ofNullable(file.valueOrNull())
            .map(path -> Path.of(workspace.folder).resolve(path).toString())
            .toList();
    start(
        targets
            .get(who.value())
            .withPrompt(prompt.valueOrNull())
            .withAttach(attached.isEmpty() ? null : attached));
  }

  void fork(Point point) {
    var name = LaneFlows.nameField();
    workspace.ide.ask(
        new Question(
            "Fork From Here",
            "A new lane gets this point's files, and the conversation opens there.",
            "Fork",
            name));
    start(from(point).withLane(NewLane.of().withName(name.valueOrNull())));
  }

  void replay(Point point) {
    var first =
        workspace
            .request(
                Methods.SHOW,
                CheckpointParams.of(workspace.folder, point.checkpoint())
                    .withSession(point.session()))
            .nextPrompt();
    var name = LaneFlows.nameField();
    var base = Field.line("Base", "The checkpoint's commit");
    var how =
        Field.choice(
            "Prompts",
            Stream.of(ORIGINAL, EDITED, "Do not re-run").skip(first == null ? 1 : 0).toList());
    var prompt =
        new Field(Question.Kind.TEXT, "Prompt", "", Objects.toString(first, ""))
            .required()
            .enabledWhen(() -> how.value().equals(EDITED));
    workspace.ide.ask(
        new Question(
            "Replay From Here",
            "A new lane gets this point's files, and the agent works there again.",
            "Replay",
            name,
            base,
            how,
            prompt));
    start(
        from(point)
            .withLane(NewLane.of().withName(name.valueOrNull()).withBase(base.valueOrNull()))
            .withRerun(prompt.isEnabled() || how.value().equals(ORIGINAL))
            .withPrompt(prompt.isEnabled() ? prompt.value() : null));
  }

  private ContinueParams from(Point point) {
    return ContinueParams.of(workspace.folder, point.checkpoint())
        .withSession(point.session())
        .withBefore(point.before());
  }

  private void start(ContinueParams params) {
    var made =
        workspace.write(
            params.lane() == null ? "Writing the new session" : "Making the lane",
            Methods.CONTINUE,
            params);
    if (made.lane() != null) {
      lanes.announce(made.lane(), made.notes());
    } else if (!made.notes().isEmpty()) {
      workspace.ide.tell(String.join(" ", made.notes()));
    }

    if (made.compactFirst() != null && wantsCompaction(made.compactFirst())) {
      terminals.startOnce(made.session(), made.compactFirst().launch());
    } else if (made.lane() != null || params.prompt() != null || params.attach() != null) {
      terminals.startOnce(made.session(), made.launch());
    } else {
      terminals.resume(made.session(), made.launch());
    }
  }

  private boolean wantsCompaction(CompactFirst offer) {
    var choice = Field.choice("", List.of(COMPACT, "Keep it whole"));
    workspace.ide.ask(
        new Question("Resuming Would Read Everything Again", offer.question(), "Continue", choice));
    return choice.value().equals(COMPACT);
  }
}
