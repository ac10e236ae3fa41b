package dev.turnback.client;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonDeserializationContext;
import com.google.gson.JsonDeserializer;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import com.google.gson.JsonSerializationContext;
import com.google.gson.JsonSerializer;
import dev.turnback.protocol.WireName;
import java.util.stream.Stream;

/** The protocol's JSON. An enum value that this build does not know becomes UNRECOGNISED. */
public final class Json {
  public static final Gson GSON =
      new GsonBuilder()
          .disableHtmlEscaping()
          .registerTypeHierarchyAdapter(WireName.class, new Names())
          .create();

  private Json() {}

  public static JsonObject object(Object value) {
    return GSON.toJsonTree(value).getAsJsonObject();
  }

  private static final class Names implements JsonSerializer<WireName>, JsonDeserializer<WireName> {
    @Override
    public JsonElement serialize(
        WireName value, java.lang.reflect.Type type, JsonSerializationContext context) {
      return new JsonPrimitive(value.wireName());
    }

    @Override
    public WireName deserialize(
        JsonElement json, java.lang.reflect.Type type, JsonDeserializationContext context) {
      var values = (WireName[]) ((Class<?>) type).getEnumConstants();
      return Stream.of(values)
          .filter(value -> value.wireName().equals(json.getAsString()))
          .findFirst()
          .orElse(values[values.length - 1]);
    }
  }
}
