package dev.turnback;

import static dev.turnback.platform.Screen.*;
import static dev.turnback.platform.Screen.onUi;
import static dev.turnback.support.Until.until;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertTrue;

import com.google.gson.JsonParser;
import dev.turnback.platform.StandIn;
import dev.turnback.protocol.Launch;
import dev.turnback.support.Agent;
import dev.turnback.support.Sandbox;
import dev.turnback.support.Until;
import java.awt.event.KeyEvent;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import javax.swing.JButton;
import javax.swing.JDialog;
import javax.swing.JTextArea;
import javax.swing.JTextField;
import javax.swing.JTree;
import org.junit.Before;
import org.junit.Rule;
import org.junit.Test;

/** Continuing, editing the context and forking with the mouse. */
public final class SessionClicksTest {
  @Rule public final StandIn ide = new StandIn();
  private final Sandbox sandbox = ide.sandbox;

  @Before
  public void record() {
    Agent.afterTwoRuns(sandbox);
  }

  /** Which of the two replies the next tab's session has. */
  private List<Boolean> repliesInNextTab() {
    var transcript = sandbox.resumed(Until.take("a tab", ide.terminal.launches, launch -> true));
    return Stream.of("The discount is in.", "The docs are written.")
        .map(transcript::contains)
        .toList();
  }

  @Test
  public void aRightClickContinuesInATerminalTab() {
    ide.open();
    choose("Run 1", "Continue From Here in a New Session");
    assertEquals(List.of(true, false), repliesInNextTab());
    assertEquals("docs\n", sandbox.read("docs.txt"));
  }

  @Test
  public void aDoubleClickContinues() {
    ide.open();
    row("The docs are written.");
    doubleClickRow("Bash");
    assertEquals(List.of(true, false), repliesInNextTab());
  }

  @Test
  public void aClickShowsDetailsAndEnterContinues() {
    ide.open();
    clickRow("The docs are written.");
    text("── Reply");
    assertEquals(List.of(), ide.terminal.launches);
    key(named("Timeline", JTree.class), KeyEvent.VK_ENTER);
    assertEquals(List.of(true, true), repliesInNextTab());
  }

  @Test
  public void withoutTheTerminalPluginTheCommandIsCopied() {
    ide.hasTerminal = false;
    ide.open();
    choose("Run 2", "Continue From Here in a New Session");
    ide.notification("was copied");
    var line = Until.take("the command", ide.copied, any -> true);
    assertTrue(
        sandbox
            .resumed(Launch.of("", List.of("sh", "-c", line), sandbox.home.toString(), Map.of()))
            .contains("The docs are written."));
  }

  @Test
  public void theContextIsEditedWithLiveCountsAndApplied() {
    ide.open();
    choose("Add a discount", "Edit Context");
    text("8 messages");
    expandRow("[x] Run 1");
    tickRow("[x] Write");
    text("6 messages");
    row("2 of 3 kept");
    tickRow("[x] Run 2");
    text("2 messages");
    shoot("context");
    press("Apply");

    assertEquals(List.of(true, false), repliesInNextTab());
    ide.press(ide.notification("The context is now 2 messages"), "Undo This");
    find("the preview", JDialog.class, dialog -> dialog.getTitle().startsWith("Undo “"));
    press("Undo This");
    assertEquals(List.of(true, true), repliesInNextTab());
  }

  @Test
  public void theMeterLeadsToANewSessionWithLessContext() {
    ide.open();
    until("the meter", () -> ide.statusBar().contains("30.1k tokens used"));
    press("Context…");
    press("Edit Context");
    tickRow("[x] Run 1");
    text("4 messages");
    press("New Session");
    assertEquals(List.of(false, true), repliesInNextTab());
    assertEquals(
        2,
        JsonParser.parseString(sandbox.turnback("--json", "sessions"))
            .getAsJsonObject()
            .get("total")
            .getAsInt());
  }

  @Test
  public void theReplayDialogNeedsAPromptAndMakesALane() {
    ide.open();
    choose("Run 1", "Replay From Here");
    var prompt = named("Prompt", JTextArea.class);
    assertEquals(
        List.of("Write the docs", false),
        onUi(() -> List.of(prompt.getText(), prompt.isEnabled())));
    press("Edit the Prompt…");
    doOnUi(() -> prompt.setText(""));
    find(
        "a disabled button",
        JButton.class,
        button -> "Replay".equals(button.getText()) && !button.isEnabled());
    var name = named("Lane and branch", JTextField.class);
    doOnUi(
        () -> {
          name.setText("shorter");
          prompt.setText("Write shorter docs");
        });
    shoot("replay");
    press("Replay");

    assertTrue(
        sandbox
            .launch(Until.take("a tab", ide.terminal.launches, launch -> true))
            .contains("Write shorter docs"));
    ide.showTab("Lanes");
    row("shorter");
    shoot("lanes");
  }
}
