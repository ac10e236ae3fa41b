package dev.turnback.ide;

import com.intellij.openapi.options.Configurable;
import com.intellij.openapi.options.ConfigurationException;
import com.intellij.openapi.project.ProjectManager;
import com.intellij.ui.components.JBTextField;
import com.intellij.util.ui.FormBuilder;
import com.intellij.util.ui.JBUI;
import java.io.File;
import javax.swing.JCheckBox;
import javax.swing.JComponent;

/** Settings | Tools | Turnback. */
public final class SettingsPage implements Configurable {
  private JBTextField program;
  private JCheckBox marks;

  @Override
  public String getDisplayName() {
    return "Turnback";
  }

  @Override
  public JComponent createComponent() {
    program = new JBTextField(Program.chosen());
    program.getEmptyText().setText("The one inside the plugin");
    marks = new JCheckBox("Mark agents' changes in the editor", Marks.areWanted());
    var form =
        FormBuilder.createFormBuilder()
            .addComponent(marks)
            .addLabeledComponent("Server program:", program)
            .addComponent(
                Plain.paragraph(
                    "What is captured and how long it is kept is set in ~/.turnback/config.toml,"
                        + " for every editor."));
    return JBUI.Panels.simplePanel().addToTop(form.getPanel());
  }

  @Override
  public boolean isModified() {
    return !typed().equals(Program.chosen()) || marks.isSelected() != Marks.areWanted();
  }

  @Override
  public void apply() throws ConfigurationException {
    var file = new File(typed());
    if (!typed().isEmpty() && !(file.isAbsolute() && file.isFile() && file.canExecute())) {
      throw new ConfigurationException(
          "Give the full path of a turnback program, or leave the field empty.");
    }
    var isAnotherProgram = !typed().equals(Program.chosen());
    Program.choose(typed());
    Marks.setWanted(marks.isSelected());
    for (var project : ProjectManager.getInstance().getOpenProjects()) {
      var workspace = TurnbackProject.of(project).workspace;
      if (isAnotherProgram) {
        workspace.server.restart();
      }
      workspace.changed();
    }
  }

  @Override
  public void reset() {
    program.setText(Program.chosen());
    marks.setSelected(Marks.areWanted());
  }

  @Override
  public void disposeUIResources() {
    program = null;
    marks = null;
  }

  private String typed() {
    return program.getText().strip();
  }
}
