package dev.turnback.ide;

import com.intellij.ui.OnePixelSplitter;
import com.intellij.ui.ScrollPaneFactory;
import com.intellij.util.ui.JBUI;
import com.intellij.util.ui.components.BorderLayoutPanel;
import dev.turnback.model.Node;
import dev.turnback.model.Point;
import dev.turnback.views.Timeline;
import dev.turnback.workspace.Actions;
import java.awt.FlowLayout;
import javax.swing.JPanel;
import javax.swing.JTextArea;

/**
 * The Timeline tab: the offer to start recording, the tree, the selected row's text and the meter.
 */
final class TimelinePanel {
  final BorderLayoutPanel component = JBUI.Panels.simplePanel();
  final LiveTree tree;

  private final Actions actions;
  private final Timeline timeline;
  private final Meter meter;
  private final BorderLayoutPanel welcome = JBUI.Panels.simplePanel(0, 6);
  private final JTextArea details = Plain.code("");

  TimelinePanel(Actions actions) {
    var workspace = actions.workspace;
    this.actions = actions;
    timeline = new Timeline(workspace, actions);
    var empty = "No sessions yet. Start your agent in this folder.";
    tree = new LiveTree(workspace, "Timeline", timeline::roots, () -> empty);
    meter = new Meter(actions);
    var follower =
        new Follower<Timeline.Selection, String>(
            workspace, timeline::describe, this::showText, this::showText);
    tree.onUpdate(
        () -> {
          follower.follow(tree.selected().map(Timeline.Selection::of).orElse(null));
          drawState();
        });
    actions.recording.onChange(() -> Ui.draw(this::drawState));

    var start = new JPanel(new FlowLayout(FlowLayout.LEADING, 0, 0));
    var record = actions.command("Start Recording", actions.flow("startRecording"));
    start.add(Plain.button(record.label(), () -> workspace.run(record.work())));
    welcome.addToCenter(
        Plain.paragraph(
            "Record every tool call, so that shell commands can be undone too. This adds hooks to"
                + " your agent's settings file, and asks first."));
    welcome.addToBottom(start);
    welcome.setBorder(JBUI.Borders.empty(8));
    details.setBorder(JBUI.Borders.empty(8));
    details.getAccessibleContext().setAccessibleName("Details");

    var splitter = new OnePixelSplitter(true, 0.7f);
    splitter.setFirstComponent(tree.component);
    splitter.setSecondComponent(ScrollPaneFactory.createScrollPane(details, true));
    component.addToTop(welcome).addToCenter(splitter).addToBottom(meter.component);
    drawState();
  }

  void reveal(Point point) {
    tree.select(() -> timeline.locate(point));
  }

  private void showText(String text) {
    details.setText(
        text.length() > Plain.MAX_SHOWN
            ? Plain.shortened(text) + "\n\nShow Details has all of it."
            : text);
    details.setCaretPosition(0);
  }

  private void drawState() {
    welcome.setVisible(
        actions.recording.status().filter(status -> !status.recording()).isPresent());
    var place = tree.selected().map(Node::subject).map(Timeline.Place.class::cast);
    meter.show(place.map(Timeline.Place::session).or(actions.recording::latest).orElse(null));
  }
}
