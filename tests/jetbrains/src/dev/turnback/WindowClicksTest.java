package dev.turnback;

import static dev.turnback.platform.Screen.*;
import static dev.turnback.platform.Screen.onUi;
import static dev.turnback.support.Until.until;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertNull;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import com.intellij.ide.trustedProjects.TrustedProjects;
import com.intellij.openapi.options.Configurable;
import com.intellij.openapi.options.ConfigurationException;
import com.intellij.testFramework.LightVirtualFile;
import com.intellij.util.ui.UIUtil;
import dev.turnback.platform.Descriptor;
import dev.turnback.platform.StandIn;
import dev.turnback.support.Agent;
import dev.turnback.support.Sandbox;
import dev.turnback.support.Until;
import java.nio.file.Files;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.swing.JComponent;
import javax.swing.JTextField;
import javax.swing.JTree;
import org.junit.Rule;
import org.junit.Test;

/** The tool window's life: the first run, live updates, settings and closing. */
public final class WindowClicksTest {
  @Rule public final StandIn ide = new StandIn();
  private final Sandbox sandbox = ide.sandbox;

  @Test
  public void theFirstRunOffersSetUpAndNamesTheFileBeforeEditingIt() {
    ide.open();
    shoot("first-run");
    press("Start Recording");
    text("~/.claude/settings.json (Claude Code)");
    assertNull(sandbox.read("../.claude/settings.json"));
    press("Add Hooks");
    ide.notification("Restart any agent");
    assertTrue(sandbox.read("../.claude/settings.json").contains("PreToolUse"));
    text("Turnback: ready");

    sandbox.turnback("setup", "--remove");
    text("Turnback: off");
    sandbox.turnback("setup");
    text("Turnback: ready");

    ide.showTab("Status");
    row("Claude Code");
    shoot("status");
    press("Stop Recording");
    press("Remove Hooks");
    ide.notification("The hooks were removed");
    text("Turnback: off");
  }

  @Test
  public void theTreeFollowsARunKeepsItsSelectionAndOutlivesTheDaemon() {
    ide.open();
    text("Turnback: off");
    var agent = new Agent(sandbox).prompt("Start").write("src/a.txt", "one\n");
    text("Turnback: recording");
    expandRow("Write");
    doubleClickRow("a.txt  src");
    assertEquals(List.of("(none)", "one\n"), ide.diff());
    agent.stop("Started.");

    var daemon = ProcessHandle.of(sandbox.daemon()).orElseThrow();
    daemon.destroyForcibly();
    until(
        "a new daemon",
        () ->
            sandbox
                .shell("turnback --json status || true")
                .matches("(?s).*\"pid\": ?(?!" + daemon.pid() + "\\b)\\d+.*"));
    agent.prompt("Go on").stop("Went on.");
    row("Went on.");
    text("Turnback: off");
    assertEquals(
        "a.txt",
        onUi(
            () ->
                showing(JTree.class)
                    .findFirst()
                    .orElseThrow()
                    .getLastSelectedPathComponent()
                    .toString()));
    shoot("timeline");
    choose("Run 2", "Show Details");
    var file = (LightVirtualFile) Until.take("an editor", ide.opened, any -> true);
    assertTrue(file.getContent().toString().contains("    Went on."));
  }

  @Test
  public void whatAnAgentSaysIsNeverHtml() {
    var hostile = "<html><img src=x><b>bold";
    new Agent(sandbox).prompt(hostile).write(hostile, "agent\n").stop("Done.");
    sandbox.write(hostile, "mine\n");
    ide.open();
    rightClickRow("Run 1: " + hostile);
    press("Roll Back to Before This");
    row("Conflicts");
    row(hostile);
    assertEquals(List.of(), onUi(WindowClicksTest::renderedAsHtml));
    press("Roll Back");
    assertTrue(
        ide.notification("Not restored")
            .getContent()
            .endsWith("&lt;html&gt;&lt;img src=x&gt;&lt;b&gt;bold</html>"));

    ide.showTab("History");
    clickRow(hostile);
    text(hostile);
    assertEquals(List.of(), onUi(WindowClicksTest::renderedAsHtml));
  }

  @Test
  public void nothingStartsInAnUntrustedProjectAndClosingEndsTheConnection() {
    var earlier = Thread.getAllStackTraces().keySet();
    ide.trusted = false;
    ide.open();
    text("Turnback stays off until you trust this project.");
    assertFalse(Files.exists(sandbox.home.resolve(".turnback")));

    TrustedProjects.setProjectTrusted(ide.project, true);
    press("Refresh");
    text("Turnback: off");
    var bridges = Sandbox.bridges();
    assertFalse(bridges.isEmpty());
    ide.close();
    until("the bridge to end", () -> bridges.stream().noneMatch(ProcessHandle::isAlive));
    until(
        "the threads to end",
        () ->
            Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> !earlier.contains(thread))
                .noneMatch(thread -> thread.getName().startsWith("Turnback ")));
  }

  @Test
  public void theSettingsPageRefusesANonProgramAndSwitchesToAnother()
      throws ConfigurationException {
    ide.open();
    text("Turnback: off");
    var page = Descriptor.make("applicationConfigurable", "instance", Configurable.class);
    var field = onUi(() -> UIUtil.findComponentOfType(page.createComponent(), JTextField.class));
    assertFalse(page.isModified());
    doOnUi(() -> field.setText(sandbox.home.toString()));
    assertThrows(ConfigurationException.class, page::apply);

    var other =
        sandbox.addProgram(
            "other",
            "#!/bin/sh\n: >'%s/used'\nexec '%s' \"$@\"\n".formatted(sandbox.home, sandbox.program));
    doOnUi(() -> field.setText(other.toString()));
    assertTrue(page.isModified());
    page.apply();
    until("the other program to be used", () -> sandbox.read("../used"));
    ide.perform("Turnback.CreateCheckpoint", "../used");
    var name = named("Name", JTextField.class);
    doOnUi(() -> name.setText("Before lunch"));
    press("Create");
    row("Before lunch");
  }

  /**
   * The components that Swing has parsed as HTML, and the tooltips that hold a tag of the agent's.
   */
  private static List<JComponent> renderedAsHtml() {
    var rows =
        showing(JTree.class)
            .flatMap(
                tree ->
                    IntStream.range(0, tree.getRowCount())
                        .mapToObj(
                            row ->
                                (JComponent)
                                    tree.getCellRenderer()
                                        .getTreeCellRendererComponent(
                                            tree,
                                            tree.getPathForRow(row).getLastPathComponent(),
                                            false,
                                            false,
                                            true,
                                            row,
                                            false)));
    return Stream.concat(showing(JComponent.class), rows)
        .filter(
            it ->
                it.getClientProperty("html") != null
                    || Objects.toString(it.getToolTipText()).contains("<img"))
        .toList();
  }
}
