package dev.turnback.ide;

import com.intellij.openapi.fileChooser.FileChooser;
import com.intellij.openapi.fileChooser.FileChooserDescriptor;
import com.intellij.openapi.project.Project;
import com.intellij.openapi.ui.DialogWrapper;
import com.intellij.ui.components.JBScrollPane;
import com.intellij.ui.components.JBTextField;
import com.intellij.util.ui.FormBuilder;
import com.intellij.util.ui.JBUI;
import com.intellij.util.ui.UIUtil;
import dev.turnback.model.Words;
import dev.turnback.protocol.Field;
import dev.turnback.protocol.FieldKind;
import dev.turnback.workspace.OpenQuestion;
import dev.turnback.workspace.Workspace;
import java.awt.GridLayout;
import java.awt.event.ActionEvent;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import javax.swing.AbstractAction;
import javax.swing.Action;
import javax.swing.Box;
import javax.swing.ButtonGroup;
import javax.swing.JComponent;
import javax.swing.JPanel;
import javax.swing.JRadioButton;
import javax.swing.JTextArea;

/** Any question: its text and fields, or its checklist, and its buttons. */
final class QuestionDialog extends DialogWrapper {
  private static final int WIDTH = 520;

  private final Project project;
  private final OpenQuestion open;
  private final Map<Field, JComponent> inputs = new LinkedHashMap<>();
  private final List<Action> buttons = new ArrayList<>();

  /** Null for a question without one. */
  private final ChecklistPanel checklist;

  private int pressed;

  QuestionDialog(Project project, Workspace workspace, OpenQuestion open) {
    super(project);
    this.project = project;
    this.open = open;
    var question = open.question();
    setTitle(Plain.title(question.title()));
    setOKButtonText(Plain.title(question.buttons().get(0).label()));
    if (question.risky()) {
      getOKAction().putValue(DEFAULT_ACTION, null);
    }
    buttons.add(getOKAction());
    question.buttons().stream().skip(1).forEach(button -> addButton(button.label()));
    checklist =
        question.checklist() == null
            ? null
            : new ChecklistPanel(workspace, open, getDisposable(), this::update);
    init();
    update();
  }

  /** The index of the button. */
  int pressed() {
    return pressed;
  }

  @Override
  protected Action[] createActions() {
    return Stream.concat(buttons.stream(), Stream.of(getCancelAction())).toArray(Action[]::new);
  }

  @Override
  protected JComponent createCenterPanel() {
    if (checklist != null) {
      return checklist.component;
    }
    var form =
        FormBuilder.createFormBuilder()
            .setVerticalGap(8)
            .addComponent((JComponent) Box.createHorizontalStrut(JBUI.scale(WIDTH)));
    explain(form, open.question().detail());
    for (var field : open.question().fields()) {
      // Among other fields, the label and the options of a pick say all that its prompt does.
      if (field.kind() != FieldKind.PICK || open.question().fields().size() == 1) {
        explain(form, field.prompt());
      }
      var row =
          switch (field.kind()) {
            case TEXT -> text(field);
            case FILE -> file(field);
            case PICK -> pick(field);
            default -> line(field);
          };
      if (field.label().isEmpty()) {
        form.addComponent(row);
      } else {
        form.addLabeledComponent(Plain.label(field.label() + ":"), row);
      }
    }
    return form.getPanel();
  }

  @Override
  public JComponent getPreferredFocusedComponent() {
    return checklist != null ? checklist.tree : inputs.values().stream().findFirst().orElse(null);
  }

  private void addButton(String label) {
    var index = buttons.size();
    buttons.add(
        new AbstractAction(Plain.title(label)) {
          @Override
          public void actionPerformed(ActionEvent event) {
            pressed = index;
            close(OK_EXIT_CODE);
          }
        });
  }

  private static void explain(FormBuilder form, String text) {
    if (!text.isEmpty()) {
      var paragraph = Plain.paragraph(text);
      // Wrapped text knows its height only once it has a width.
      paragraph.setSize(JBUI.scale(WIDTH), Short.MAX_VALUE);
      form.addComponent(paragraph);
    }
  }

  private JBTextField line(Field field) {
    var input = new JBTextField();
    input.getEmptyText().setText(field.hint());
    bind(field, input);
    return input;
  }

  private JComponent text(Field field) {
    var input = new JTextArea(6, 0);
    input.setFont(UIUtil.getLabelFont());
    input.setLineWrap(true);
    input.setWrapStyleWord(true);
    bind(field, input);
    return new JBScrollPane(input);
  }

  private JComponent file(Field field) {
    var input = line(field);
    var browse = Plain.button("Browse…", () -> Ui.later(project, () -> chooseFile(input)));
    return JBUI.Panels.simplePanel(4, 0).addToCenter(input).addToRight(browse);
  }

  private void chooseFile(JBTextField input) {
    var oneFile = new FileChooserDescriptor(true, false, true, true, false, false);
    var file = FileChooser.chooseFile(oneFile, project, null);
    if (file != null) {
      input.setText(file.getPath());
    }
  }

  private JComponent pick(Field field) {
    var column = new JPanel(new GridLayout(0, 1));
    var group = new ButtonGroup();
    for (var option : field.options()) {
      var button =
          new JRadioButton(Plain.title(Words.join(", ", option.label(), option.description())));
      button.setSelected(option.value().equals(open.answers.get(field.name())));
      button.addActionListener(event -> answer(field, option.value()));
      group.add(button);
      column.add(button);
      if (button.isSelected()) {
        inputs.put(field, button);
      }
    }
    return column;
  }

  private void bind(Field field, javax.swing.text.JTextComponent input) {
    inputs.put(field, input);
    input.setText(open.answers.get(field.name()));
    input.getAccessibleContext().setAccessibleName(field.label());
    Input.onType(input, text -> answer(field, text));
  }

  private void answer(Field field, String value) {
    open.answers.put(field.name(), value);
    update();
  }

  private void update() {
    inputs.forEach((field, input) -> input.setEnabled(open.isAsked(field)));
    var isReady = open.unanswered().isEmpty() && (checklist == null || checklist.isSettled());
    for (var index = 0; index < buttons.size(); index++) {
      var button = open.question().buttons().get(index);
      buttons.get(index).setEnabled(isReady && button.disabled() == null);
    }
  }
}
