package dev.turnback.views;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import dev.turnback.client.Json;
import dev.turnback.model.Command;
import dev.turnback.model.Look;
import dev.turnback.model.Node;
import dev.turnback.model.Point;
import dev.turnback.model.Words;
import dev.turnback.protocol.Button;
import dev.turnback.protocol.Choice;
import dev.turnback.protocol.EventDetail;
import dev.turnback.protocol.EventGroup;
import dev.turnback.protocol.EventParams;
import dev.turnback.protocol.Facet;
import dev.turnback.protocol.Field;
import dev.turnback.protocol.FieldKind;
import dev.turnback.protocol.History;
import dev.turnback.protocol.HistoryEvent;
import dev.turnback.protocol.HistoryParams;
import dev.turnback.protocol.Methods;
import dev.turnback.protocol.Page;
import dev.turnback.protocol.Question;
import dev.turnback.workspace.Actions;
import dev.turnback.workspace.Workspace;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The project's events under the person's filter. The filter is JSON with the server's own field
 * names, so a facet that this build has never heard of works too.
 */
public final class HistoryList {
  private static final int EVENTS_AT_ONCE = 200;

  /** {@code group} is null for the server's default. */
  private record Query(JsonObject filter, String group, int first, int count) {
    Query widened(int from) {
      return new Query(filter, group, from, count + EVENTS_AT_ONCE);
    }
  }

  /** {@code summary} says how many events there are, and under which filters. */
  public record Answer(History history, String summary) {}

  private final Workspace workspace;
  private final Actions actions;
  private final AtomicReference<Query> query =
      new AtomicReference<>(new Query(new JsonObject(), null, 0, EVENTS_AT_ONCE));
  private volatile Answer latest;

  public HistoryList(Workspace workspace, Actions actions) {
    this.workspace = workspace;
    this.actions = actions;
  }

  /** The answer behind the rows that were last read, for its facets and activity. */
  public Optional<Answer> latest() {
    return Optional.ofNullable(latest);
  }

  public String whenEmpty() {
    return latest().map(answer -> answer.history().message()).orElse("");
  }

  public void export() {
    actions.run(actions.flow("exportHistory").withFilter(query.get().filter()));
  }

  public List<String> chosen(String field) {
    return values(query.get().filter().get(field));
  }

  private static List<String> values(JsonElement value) {
    var values =
        value instanceof JsonArray list ? list.asList().stream() : Stream.ofNullable(value);
    return values.map(JsonElement::getAsString).toList();
  }

  /** Null, an empty text or an empty list takes the field out of the filter. */
  public void set(String field, Object value) {
    var filter = query.get().filter().deepCopy();
    filter.remove(field);
    if (value != null && !value.equals("") && !value.equals(List.of())) {
      filter.add(field, Json.GSON.toJsonTree(value));
    }
    query.updateAndGet(old -> new Query(filter, old.group(), 0, EVENTS_AT_ONCE));
  }

  public void toggle(Facet facet, String value) {
    var values = new ArrayList<>(chosen(facet.name()));
    var wanted = !values.remove(value);
    if (wanted) {
      values.add(value);
    }
    set(facet.name(), facet.multiple() ? values : wanted ? value : null);
  }

  public void clear() {
    query.updateAndGet(old -> new Query(new JsonObject(), old.group(), 0, EVENTS_AT_ONCE));
  }

  public String group() {
    return Objects.toString(query.get().group(), "none");
  }

  public void groupBy(String group) {
    query.updateAndGet(old -> new Query(old.filter(), group, 0, EVENTS_AT_ONCE));
  }

  /** Asks for the filters that have no list of choices. */
  public void askForMore() {
    var dates = "today, 7d, 2026-03-01 or 2026-03-01 14:30";
    var fields =
        List.of(
            line("since", "From", dates),
            line("until", "To", dates),
            line("file", "File or folder", "Any"));
    var accept = Button.of("Filter Events", List.of(), null);
    var answers = actions.ask(Question.of("Dates and File", "", fields, List.of(accept), false));
    set("since", answers.get("since").strip());
    set("until", answers.get("until").strip());
    set("file", answers.get("file").isBlank() ? null : List.of(answers.get("file").strip()));
  }

  private Field line(String name, String label, String hint) {
    var value = chosen(name).stream().findFirst().orElse("");
    return Field.of(name, FieldKind.LINE, label, "", hint, value, false, List.of());
  }

  private static String summary(History history, JsonObject filter) {
    var parts = new ArrayList<>(List.of(Words.count(history.total(), "event")));
    for (var field : filter.keySet()) {
      var facet = history.facets().stream().filter(it -> it.name().equals(field)).findFirst();
      var labels =
          facet.stream()
              .flatMap(it -> it.choices().stream())
              .collect(Collectors.toMap(Choice::value, Choice::label, (one, other) -> one));
      var values =
          values(filter.get(field)).stream()
              .map(value -> labels.getOrDefault(value, value))
              .collect(Collectors.joining(", "));
      if (field.equals("all")) {
        parts.add("minor ones too");
      } else if (!field.equals("text")) {
        parts.add(facet.map(Facet::label).orElse(field) + ": " + values);
      }
    }
    if (history.pending() > 0) {
      parts.add(history.pending() + " more being read");
    }
    return String.join(" · ", parts);
  }

  public List<Node> roots() {
    var asked = query.get();
    var listed =
        Listed.read(
            page -> {
              var history = read(asked, page);
              latest = new Answer(history, summary(history, asked.filter()));
              return new Listed<>(history.events(), history.total());
            },
            asked.first(),
            asked.count());

    var nodes = new ArrayList<Node>();
    if (asked.first() > 0) {
      nodes.add(more("newer", asked.first(), Math.max(0, asked.first() - EVENTS_AT_ONCE)));
    }
    var groups = new HashMap<String, List<Node>>();
    for (var event : listed.items()) {
      var group = event.group();
      if (group != null && !groups.containsKey(id(group))) {
        var members = new ArrayList<Node>();
        groups.put(id(group), members);
        var heading = new Node(id(group), Look.heading(group.label(), group.count()));
        nodes.add(heading.withChildren(() -> members, true));
      }
      var siblings = group == null ? nodes : groups.get(id(group));
      siblings.add(node(event));
    }
    var older = listed.total() - asked.first() - listed.items().size();
    if (older > 0) {
      nodes.add(more("older", older, asked.first()));
    }
    return nodes;
  }

  /** The ids of the rows down to the event at {@code offset}, which is listed from now on. */
  public List<String> locate(int offset) {
    var asked =
        query.updateAndGet(
            old ->
                offset >= old.first() && offset < old.first() + old.count()
                    ? old
                    : new Query(old.filter(), old.group(), offset, EVENTS_AT_ONCE));
    var events = read(asked, Page.of().withOffset(offset).withLimit(1)).events();
    if (events.isEmpty()) {
      return List.of();
    }
    var event = events.get(0);
    return event.group() == null ? List.of(id(event)) : List.of(id(event.group()), id(event));
  }

  public EventDetail detail(String event) {
    return workspace.request(
        Methods.EVENT, EventParams.of(workspace.folder, event).withTimeZone(Words.timeZone()));
  }

  private Node node(HistoryEvent event) {
    var node = new Node(id(event), Look.of(event)).withSubject(event).withMenu(() -> menu(event));
    return event.checkpoint() == null
        ? node
        : node.withOpen(() -> workspace.ide.reveal(new Point(event.session(), event.checkpoint())));
  }

  private List<Command> menu(HistoryEvent event) {
    var offered = detail(event.id()).actions();
    var menu = new ArrayList<>(actions.menu(offered, event.lane().name()));
    var session = event.session();
    if (session != null) {
      menu.add(Command.SEPARATOR);
      menu.add(
          new Command(
              "Show Only This Session",
              () -> {
                set("session", List.of(session));
                workspace.changed();
              }));
      if (offered.stream()
          .noneMatch(
              it -> it.request() != null && it.request().method().equals(Methods.FORGET.name()))) {
        menu.add(
            actions.command("Forget Session", actions.flow("forgetSession").withSession(session)));
      }
    }
    return menu;
  }

  private Node more(String which, int hidden, int first) {
    Runnable widen = () -> query.updateAndGet(old -> old.widened(first));
    return Listed.more(workspace, which, hidden, which + " event", widen);
  }

  private History read(Query asked, Page page) {
    var params = HistoryParams.of(workspace.folder).withFilter(asked.filter()).withPage(page);
    return workspace.request(
        Methods.HISTORY, params.withGroup(asked.group()).withTimeZone(Words.timeZone()));
  }

  private static String id(EventGroup group) {
    return "group/" + group.id();
  }

  private static String id(HistoryEvent event) {
    return "event/" + event.id();
  }
}
