package dev.turnback;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertNotNull;
import static org.junit.Assert.assertTrue;

import com.intellij.openapi.actionSystem.AnAction;
import com.intellij.openapi.options.Configurable;
import com.intellij.openapi.project.Project;
import com.intellij.openapi.startup.ProjectActivity;
import com.intellij.openapi.wm.StatusBarWidgetFactory;
import com.intellij.openapi.wm.ToolWindowFactory;
import dev.turnback.platform.Descriptor;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import org.junit.Test;

/** plugin.xml against the compiled classes. */
public final class DescriptorTest {
  private static final Map<String, Class<?>> TYPES =
      Map.of(
          "projectService",
          Object.class,
          "postStartupActivity",
          ProjectActivity.class,
          "toolWindow",
          ToolWindowFactory.class,
          "statusBarWidgetFactory",
          StatusBarWidgetFactory.class,
          "applicationConfigurable",
          Configurable.class,
          "action",
          AnAction.class);

  @Test
  public void everyClassThatItNamesExistsAndFitsItsPlace() {
    var tags = new HashSet<String>();
    for (var element : Descriptor.elements()) {
      for (var attribute :
          List.of("class", "implementation", "instance", "factoryClass", "serviceImplementation")) {
        if (element.hasAttribute(attribute)) {
          var type = Descriptor.load(element.getAttribute(attribute));
          var wanted =
              element.hasAttribute("serviceInterface")
                  ? Descriptor.load(element.getAttribute("serviceInterface"))
                  : TYPES.get(element.getTagName());
          assertTrue(type + " is no " + wanted, wanted.isAssignableFrom(type));
          var arguments =
              element.getTagName().equals("projectService") ? List.of(Project.class) : List.of();
          assertEquals(arguments, List.of(type.getConstructors()[0].getParameterTypes()));
          tags.add(element.getTagName());
        }
      }
      if (element.hasAttribute("icon")) {
        assertNotNull(getClass().getResource(element.getAttribute("icon")));
      }
    }
    assertEquals(TYPES.keySet(), tags);
  }
}
