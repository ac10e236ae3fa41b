package dev.turnback.platform;

import com.intellij.openapi.actionSystem.AnAction;
import com.intellij.openapi.wm.StatusBarWidgetFactory;
import dev.turnback.support.Sandbox;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.xml.parsers.DocumentBuilderFactory;
import org.w3c.dom.Element;

/** The plugin's XML files, from which the tests make its parts as an IDE would. */
public final class Descriptor {
  /** The id of each action that has been made. */
  static final Map<AnAction, String> IDS = new ConcurrentHashMap<>();

  private Descriptor() {}

  /** The elements of plugin.xml and of the files that it names. */
  public static List<Element> elements() {
    var own = read("plugin.xml");
    var optional =
        own.stream()
            .filter(it -> it.hasAttribute("config-file"))
            .flatMap(it -> read(it.getAttribute("config-file")).stream());
    return Stream.concat(own.stream(), optional).toList();
  }

  public static Class<?> load(String name) {
    return Sandbox.io(() -> Class.forName(name));
  }

  /** Makes the class that the only such element names. */
  public static <T> T make(String tag, String attribute, Class<T> type) {
    return make(it -> it.getTagName().equals(tag), attribute, type);
  }

  public static AnAction action(String id) {
    var action =
        make(
            it -> it.getTagName().equals("action") && it.getAttribute("id").equals(id),
            "class",
            AnAction.class);
    IDS.put(action, id);
    return action;
  }

  static StatusBarWidgetFactory widget(String id) {
    return make(
        it -> it.getAttribute("id").equals(id), "implementation", StatusBarWidgetFactory.class);
  }

  private static <T> T make(Predicate<Element> fits, String attribute, Class<T> type) {
    var name = elements().stream().filter(fits).findFirst().orElseThrow().getAttribute(attribute);
    return type.cast(Sandbox.io(() -> load(name).getConstructor().newInstance()));
  }

  private static List<Element> read(String file) {
    var all =
        Sandbox.io(
                () ->
                    DocumentBuilderFactory.newDefaultInstance()
                        .newDocumentBuilder()
                        .parse(Descriptor.class.getResource("/META-INF/" + file).toString()))
            .getElementsByTagName("*");
    return IntStream.range(0, all.getLength())
        .mapToObj(index -> (Element) all.item(index))
        .toList();
  }
}
