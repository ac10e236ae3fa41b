package dev.turnback.workspace;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.turnback.protocol.Launch;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A launch as a line to paste into a shell. */
final class CommandLine {
  private CommandLine() {}

  static String of(Launch launch) {
    var variables = launch.env().entrySet().stream().map(it -> it.getKey() + "=" + it.getValue());
    var prefix =
        launch.env().isEmpty()
            ? Stream.<String>empty()
            : Stream.concat(Stream.of("env"), variables);
    var words = Stream.concat(prefix, launch.argv().stream()).map(CommandLine::quote);
    return "cd " + quote(launch.cwd()) + " && " + words.collect(Collectors.joining(" "));
  }

  private static String quote(String word) {
    if (word.matches("[\\w@%+:,./-]+")) {
      return word;
    }
    var quoted = new StringBuilder("'");
    for (var character : word.toCharArray()) {
      if (character == '\'' || character == '\\') {
        quoted.append("'\\").append(character).append('\'');
      } else if (Character.isISOControl(character) && character != '\n') {
        // Pasted as it is, the terminal would act on it.
        quoted.append("'\"$(printf '");
        for (var part : String.valueOf(character).getBytes(UTF_8)) {
          quoted.append("\\%03o".formatted(part & 0xff));
        }
        quoted.append("')\"'");
      } else {
        quoted.append(character);
      }
    }
    return quoted + "'";
  }
}
