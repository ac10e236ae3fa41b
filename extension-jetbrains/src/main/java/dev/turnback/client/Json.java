package dev.turnback.client;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonDeserializationContext;
import com.google.gson.JsonDeserializer;
import com.google.gson.JsonElement;
import dev.turnback.protocol.WireName;
import java.lang.reflect.Type;
import java.util.stream.Stream;

/** The protocol's JSON. An enum value that this build does not know becomes UNRECOGNISED. */
public final class Json {
  public static final Gson GSON =
      new GsonBuilder()
          .registerTypeHierarchyAdapter(WireName.class, (JsonDeserializer<WireName>) Json::constant)
          .create();

  private Json() {}

  private static WireName constant(
      JsonElement json, Type type, JsonDeserializationContext context) {
    var values = (WireName[]) ((Class<?>) type).getEnumConstants();
    return Stream.of(values)
        .filter(value -> value.wireName().equals(json.getAsString()))
        .findFirst()
        .orElse(values[values.length - 1]);
  }
}
