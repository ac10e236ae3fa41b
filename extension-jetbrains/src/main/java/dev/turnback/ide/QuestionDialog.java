package dev.turnback.ide;

import com.intellij.openapi.fileChooser.FileChooser;
import com.intellij.openapi.fileChooser.FileChooserDescriptor;
import com.intellij.openapi.project.Project;
import com.intellij.openapi.ui.DialogWrapper;
import com.intellij.ui.DocumentAdapter;
import com.intellij.ui.components.JBScrollPane;
import com.intellij.ui.components.JBTextField;
import com.intellij.util.ui.FormBuilder;
import com.intellij.util.ui.JBUI;
import com.intellij.util.ui.UIUtil;
import dev.turnback.model.Question;
import dev.turnback.model.Question.Field;
import java.awt.BorderLayout;
import java.awt.GridLayout;
import java.util.LinkedHashMap;
import java.util.Map;
import javax.swing.Box;
import javax.swing.ButtonGroup;
import javax.swing.JComponent;
import javax.swing.JPanel;
import javax.swing.JRadioButton;
import javax.swing.JTextArea;
import javax.swing.event.DocumentEvent;

/** A question and its fields. */
final class QuestionDialog extends DialogWrapper {
  private static final int WIDTH = 520;

  private final Project project;
  private final Question question;
  private final Map<Field, JComponent> inputs = new LinkedHashMap<>();

  QuestionDialog(Project project, Question question) {
    super(project);
    this.project = project;
    this.question = question;
    setTitle(Plain.title(question.title()));
    setOKButtonText(Plain.title(question.accept()));
    init();
    update();
  }

  @Override
  protected JComponent createCenterPanel() {
    var form =
        FormBuilder.createFormBuilder()
            .setVerticalGap(8)
            .addComponent((JComponent) Box.createHorizontalStrut(JBUI.scale(WIDTH)));
    if (!question.detail().isEmpty()) {
      var detail = Plain.paragraph(question.detail());
      // Wrapped text knows its height only once it has a width.
      detail.setSize(JBUI.scale(WIDTH), Short.MAX_VALUE);
      form.addComponent(detail);
    }
    for (var field : question.fields()) {
      var row =
          switch (field.kind) {
            case LINE -> line(field);
            case TEXT -> text(field);
            case FILE -> file(field);
            case CHOICE -> choice(field);
          };
      if (field.label.isEmpty()) {
        form.addComponent(row);
      } else {
        form.addLabeledComponent(Plain.label(field.label + ":"), row);
      }
    }
    return form.getPanel();
  }

  @Override
  public JComponent getPreferredFocusedComponent() {
    return inputs.values().stream().findFirst().orElse(null);
  }

  private JBTextField line(Field field) {
    var input = new JBTextField(field.value());
    input.getEmptyText().setText(field.hint);
    bind(field, input);
    return input;
  }

  private JComponent text(Field field) {
    var input = new JTextArea(field.value(), 6, 0);
    input.setFont(UIUtil.getLabelFont());
    input.setLineWrap(true);
    input.setWrapStyleWord(true);
    bind(field, input);
    return new JBScrollPane(input);
  }

  private JComponent file(Field field) {
    var input = line(field);
    var row = new JPanel(new BorderLayout(JBUI.scale(4), 0));
    row.add(input);
    row.add(
        Plain.button(
            "Browse…",
            () ->
                Ui.later(
                    project,
                    () -> {
                      var file =
                          FileChooser.chooseFile(
                              new FileChooserDescriptor(true, false, true, true, false, false),
                              project,
                              null);
                      if (file != null) {
                        input.setText(file.getPath());
                      }
                    })),
        BorderLayout.EAST);
    return row;
  }

  private JComponent choice(Field field) {
    var column = new JPanel(new GridLayout(0, 1));
    var group = new ButtonGroup();
    for (var choice : field.choices) {
      var button = new JRadioButton(Plain.title(choice), choice.equals(field.value()));
      button.addActionListener(
          event -> {
            field.set(choice);
            update();
          });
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
    input.getAccessibleContext().setAccessibleName(field.label);
    input
        .getDocument()
        .addDocumentListener(
            new DocumentAdapter() {
              @Override
              protected void textChanged(DocumentEvent event) {
                field.set(input.getText());
                update();
              }
            });
  }

  private void update() {
    inputs.forEach((field, input) -> input.setEnabled(field.isEnabled()));
    setOKActionEnabled(question.unanswered().isEmpty());
  }
}
