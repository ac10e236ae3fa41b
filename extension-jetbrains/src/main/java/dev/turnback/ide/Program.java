package dev.turnback.ide;

import com.intellij.ide.trustedProjects.TrustedProjects;
import com.intellij.ide.util.PropertiesComponent;
import com.intellij.openapi.project.Project;
import com.intellij.util.EnvironmentUtil;
import com.intellij.util.PathUtil;
import dev.turnback.client.Failure;
import java.nio.file.Path;

/** Which server to run. A project cannot choose it: the setting is the IDE's. */
final class Program {
  private static final String SETTING = "turnback.serverPath";

  private Program() {}

  /** Empty for the plugin's own. */
  static String chosen() {
    return PropertiesComponent.getInstance().getValue(SETTING, "");
  }

  static void choose(String path) {
    PropertiesComponent.getInstance().setValue(SETTING, path);
  }

  static ProcessBuilder command(Project project) {
    if (!TrustedProjects.isProjectTrusted(project)) {
      throw new Failure("Turnback stays off until you trust this project.");
    }
    var command = new ProcessBuilder(chosen().isEmpty() ? bundled() : chosen());
    // An IDE that was started from a launcher lacks the shell's PATH, on which agents are found.
    command.environment().putAll(EnvironmentUtil.getEnvironmentMap());
    return command;
  }

  private static String bundled() {
    var jar = Path.of(PathUtil.getJarPathForClass(Program.class));
    var name = System.getProperty("os.name").startsWith("Windows") ? "turnback.exe" : "turnback";
    var program = jar.getParent().resolveSibling("bin").resolve(name).toFile();
    // Not every way of installing a plugin keeps permissions.
    if (!program.canExecute() && !program.setExecutable(true)) {
      throw new Failure(
          "The plugin's server at "
              + program
              + " cannot be run. Name another in Settings | Tools | Turnback.");
    }
    return program.getPath();
  }
}
