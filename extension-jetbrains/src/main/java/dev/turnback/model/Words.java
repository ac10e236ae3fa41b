package dev.turnback.model;

import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.FormatStyle;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Numbers, sizes and times as text. */
public final class Words {
  private Words() {}

  public static String count(long number, String noun) {
    return String.format(Locale.ENGLISH, "%,d %s%s", number, noun, number == 1 ? "" : "s");
  }

  /** Ends with a full stop, so that another sentence can follow. */
  public static String sentence(String text) {
    return text.matches("(?s).*[.?!]") ? text : text + ".";
  }

  /** Joins the parts that are there. */
  public static String join(String separator, String... parts) {
    return Stream.of(parts)
        .filter(part -> part != null && !part.isEmpty())
        .collect(Collectors.joining(separator));
  }

  public static String size(long bytes) {
    var units = List.of("bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB");
    var power = (63 - Long.numberOfLeadingZeros(Math.max(bytes, 1))) / 10;
    var format = power == 0 ? "%.0f %s" : "%.1f %s";
    return String.format(Locale.ENGLISH, format, bytes / Math.pow(1024, power), units.get(power));
  }

  public static String ago(String time) {
    var age = Duration.between(Instant.parse(time), Instant.now());
    if (age.toDays() > 0) {
      return count(age.toDays(), "day") + " ago";
    }
    if (age.toHours() > 0) {
      return count(age.toHours(), "hr") + " ago";
    }
    return age.toMinutes() > 0 ? count(age.toMinutes(), "min") + " ago" : "now";
  }

  /** The person's, as the server spells it: a name or an offset. */
  public static String timeZone() {
    var zone = ZoneId.systemDefault().normalized();
    return zone.equals(ZoneOffset.UTC) ? "UTC" : zone.getId();
  }

  public static String fullTime(String time) {
    return DateTimeFormatter.ofLocalizedDateTime(FormatStyle.MEDIUM)
        .format(Instant.parse(time).atZone(ZoneId.systemDefault()));
  }
}
