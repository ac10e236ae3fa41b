package dev.turnback.flows;

import dev.turnback.model.Command;
import dev.turnback.model.Question;
import dev.turnback.model.Words;
import dev.turnback.protocol.ForgetParams;
import dev.turnback.protocol.GcParams;
import dev.turnback.protocol.Methods;
import dev.turnback.protocol.SpaceUse;
import dev.turnback.protocol.VerifyParams;
import java.util.List;

/** Checking the store, freeing space and forgetting. The server first says what would go. */
public final class Upkeep {
  private final Workspace workspace;

  Upkeep(Workspace workspace) {
    this.workspace = workspace;
  }

  public void verify() {
    verify(null);
  }

  public void freeSpace() {
    var params = GcParams.of(workspace.folder);
    var space = workspace.read("Measuring the store", Methods.GC, params.withDryRun(true));
    var detail =
        Words.join(
            "\n\n", space.message(), list("In use", space.uses()), list("Will go", space.freed()));
    workspace.ide.ask(new Question("Free Space?", detail, "Free Space"));
    finish(workspace.write("Freeing space", Methods.GC, params.withDryRun(false)).message());
  }

  public void forgetSession(String session) {
    forget("Forget This Session?", ForgetParams.of(workspace.folder).withSession(session));
  }

  public void forgetFile(String path) {
    forget("Forget This File's Stored Versions?", ForgetParams.of(workspace.folder).withPath(path));
  }

  private void verify(String earlierSeal) {
    var result =
        workspace.read(
            "Verifying the history",
            Methods.VERIFY,
            VerifyParams.of(workspace.folder).withSeal(earlierSeal));
    if (result.fault() != null) {
      var fault = result.message().contains(result.fault()) ? null : result.fault();
      workspace.ide.tell(Ide.Level.ERROR, Words.join(" ", result.message(), fault), List.of());
    } else if (result.seal() == null) {
      workspace.ide.tell(result.message());
    } else {
      workspace.ide.tell(
          result.message(),
          new Command("Copy Seal", () -> workspace.ide.copy(result.seal())),
          new Command("Check an Earlier Seal", this::checkSeal));
    }
  }

  private void checkSeal() {
    var seal = Question.Field.line("Seal", "").required();
    workspace.ide.ask(
        new Question(
            "Verify History",
            "A seal that you copied earlier. The history must still lead through it.",
            "Verify",
            seal));
    verify(seal.valueOrNull());
  }

  private void forget(String title, ForgetParams params) {
    var plan = workspace.read("Looking in the store", Methods.FORGET, params.withConfirmed(false));
    workspace.ide.ask(
        new Question(
            title,
            Words.join("\n\n", plan.message(), String.join("\n\n", plan.notes())),
            "Forget for Good"));
    finish(workspace.write("Forgetting", Methods.FORGET, params.withConfirmed(true)).message());
  }

  private void finish(String message) {
    workspace.changed();
    workspace.ide.tell(message);
  }

  private static String list(String heading, List<SpaceUse> uses) {
    return uses.isEmpty()
        ? null
        : heading
            + ":\n"
            + Words.bulleted(
                uses.stream().map(use -> use.label() + ": " + Words.size(use.bytes())).toList());
  }
}
