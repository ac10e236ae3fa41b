package dev.turnback.generator;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import com.google.gson.JsonPrimitive;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * Writes the protocol's Java types from its JSON Schema, at every build.
 *
 * <p>A field that may be left out is null until it is set, so the server's default applies.
 */
public record Generate(JsonObject schema, Path folder) {
  private static final String JSON = "com.google.gson.JsonElement";
  private static final String NAMED = "@com.google.gson.annotations.SerializedName(\"%s\") %s";

  /** The arguments are the schema and a source root. */
  public static void main(String[] arguments) throws IOException {
    var schema = JsonParser.parseString(Files.readString(Path.of(arguments[0]))).getAsJsonObject();
    var folder = Files.createDirectories(Path.of(arguments[1], "dev/turnback/protocol"));
    new Generate(schema, folder).writeAll();
  }

  private void writeAll() throws IOException {
    write("WireName", "public interface WireName { String wireName(); }");
    write("Method", "public record Method<P, R>(String name, Class<R> result) {}");
    write("Methods", methods());
    for (var name : schema.getAsJsonObject("$defs").keySet()) {
      var definition = definition(name);
      if (isRecord(definition)) {
        write(name, record(name, definition));
      } else if (!values(definition).isEmpty()) {
        write(name, enumeration(name, values(definition)));
      }
    }
  }

  private String methods() {
    var text = new StringBuilder("public final class Methods {\n");
    text.append("  public static final int VERSION = " + schema.get("protocolVersion") + ";\n");
    for (var method : schema.getAsJsonObject("methods").entrySet()) {
      var params = type(method.getValue().getAsJsonObject().get("params"), false);
      var result = type(method.getValue().getAsJsonObject().get("result"), false);
      var name = constant(method.getKey().replace("turnback/", ""));
      text.append(
          "  public static final Method<%s, %s> %s = new Method<>(\"%s\", %2$s.class);\n"
              .formatted(params, result, name, method.getKey()));
    }
    return text + "  private Methods() {}\n}";
  }

  private record Field(String wireName, String type, boolean required) {
    String name() {
      return javax.lang.model.SourceVersion.isKeyword(wireName) ? wireName + "Value" : wireName;
    }

    String declared() {
      return type + " " + name();
    }
  }

  private String record(String name, JsonObject definition) {
    var fields = new ArrayList<Field>();
    var required = list(definition.get("required"));
    var properties =
        definition.has("properties") ? definition.getAsJsonObject("properties") : new JsonObject();
    for (var property : properties.entrySet()) {
      var needed = required.contains(new JsonPrimitive(property.getKey()));
      fields.add(new Field(property.getKey(), type(property.getValue(), needed), needed));
    }
    var components = join(fields, field -> NAMED.formatted(field.wireName(), field.declared()));
    var text = new StringBuilder("public record %s(%s) {\n".formatted(name, components));
    text.append(
        "  public static %s of(%s) { return new %1$s(%s); }\n"
            .formatted(
                name,
                join(fields.stream().filter(Field::required).toList(), Field::declared),
                join(fields, field -> field.required() ? field.name() : "null")));
    for (var field : fields) {
      var capital = Character.toUpperCase(field.name().charAt(0)) + field.name().substring(1);
      text.append(
          "  public %s with%s(%s) { return new %1$s(%s); }\n"
              .formatted(name, capital, field.declared(), join(fields, Field::name)));
    }
    return text + "}";
  }

  private static String enumeration(String name, List<String> values) {
    var constants = join(values, it -> NAMED.formatted(it, constant(it)) + "(\"" + it + "\")");
    return """
    public enum %s implements WireName {
      %s,
      /** Any value of a newer server. */
      UNRECOGNISED("");
      private final String wireName;
      %1$s(String wireName) { this.wireName = wireName; }
      @Override public String wireName() { return wireName; }
    }\
    """
        .formatted(name, constants);
  }

  /** Whatever has no Java shape stays JSON. */
  private String type(JsonElement element, boolean primitive) {
    var shape = element instanceof JsonObject object ? object : new JsonObject();
    if (shape.has("$ref")) {
      var name = shape.get("$ref").getAsString().replace("#/$defs/", "");
      var isGenerated = isRecord(definition(name)) || !values(definition(name)).isEmpty();
      // As JSON, a filter can have the fields of a newer server.
      return isGenerated && !name.equals("HistoryFilter") ? name : JSON;
    }
    if (shape.has("anyOf")) {
      return type(list(shape.get("anyOf")).get(0), false);
    }
    var types = list(shape.get("type"));
    var unboxed = primitive && types.size() == 1;
    return switch (types.isEmpty() ? "" : types.get(0).getAsString()) {
      case "string" -> "String";
      case "boolean" -> unboxed ? "boolean" : "Boolean";
      case "number" -> unboxed ? "double" : "Double";
      case "integer" ->
          shape.get("format").getAsString().endsWith("64")
              ? (unboxed ? "long" : "Long")
              : (unboxed ? "int" : "Integer");
      case "array" -> "java.util.List<%s>".formatted(type(shape.get("items"), false));
      case "object" ->
          "java.util.Map<String, %s>".formatted(type(shape.get("additionalProperties"), false));
      default -> JSON;
    };
  }

  private JsonObject definition(String name) {
    return schema.getAsJsonObject("$defs").getAsJsonObject(name);
  }

  private static boolean isRecord(JsonObject definition) {
    return new JsonPrimitive("object").equals(definition.get("type"));
  }

  private static List<String> values(JsonObject definition) {
    var values = new ArrayList<String>();
    list(definition.get("enum")).forEach(value -> values.add(value.getAsString()));
    list(definition.get("const")).forEach(value -> values.add(value.getAsString()));
    list(definition.get("oneOf")).forEach(one -> values.addAll(values(one.getAsJsonObject())));
    return values;
  }

  private static List<JsonElement> list(JsonElement element) {
    if (element == null) {
      return List.of();
    }
    return element.isJsonArray() ? element.getAsJsonArray().asList() : List.of(element);
  }

  private static <T> String join(List<T> items, Function<T, String> spell) {
    return items.stream().map(spell).collect(Collectors.joining(", "));
  }

  private static String constant(String name) {
    return name.replaceAll("(?=[A-Z])|\\W", "_").toUpperCase(Locale.ROOT);
  }

  private void write(String name, String declaration) throws IOException {
    var header = "// Generated from protocol/schema.json.\npackage dev.turnback.protocol;\n\n";
    Files.writeString(folder.resolve(name + ".java"), header + declaration + "\n");
  }
}
