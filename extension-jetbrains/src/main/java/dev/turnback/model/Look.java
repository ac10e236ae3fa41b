package dev.turnback.model;

import dev.turnback.protocol.ChecklistRow;
import dev.turnback.protocol.FileChange;
import dev.turnback.protocol.Gap;
import dev.turnback.protocol.HistoryEvent;
import dev.turnback.protocol.Icon;
import dev.turnback.protocol.LaneBadge;
import dev.turnback.protocol.Row;
import dev.turnback.protocol.Span;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/**
 * How a row is drawn. All of its text is plain.
 *
 * @param details what follows the label, drawn fainter
 * @param icon null for none
 * @param lane null for no badge
 */
public record Look(
    List<Span> label,
    List<Span> details,
    String tooltip,
    Icon icon,
    Tone tone,
    LaneBadge lane,
    boolean bookmarked) {
  public enum Tone {
    NORMAL,
    HEADING,
    HEAD,
    DIMMED,
    FAILED,
    CREATED,
    MODIFIED,
    DELETED
  }

  public static Look of(String label, String details, Icon icon) {
    var tooltip = Words.join("\n", label, details);
    return new Look(spans(label), spans(details), tooltip, icon, Tone.NORMAL, null, false);
  }

  public static Look of(String label) {
    return of(label, "", null);
  }

  public static Look of(Row row) {
    return of(row.label(), row.description(), row.icon())
        .withTooltip(row.tooltip())
        .withTone(row.dimmed() ? Tone.DIMMED : Tone.NORMAL);
  }

  /** With how long ago it was. */
  public static Look aged(Row row, String time) {
    return of(row.withDescription(Words.join(" · ", Words.ago(time), row.description())))
        .withTooltip(row.tooltip() + "\n" + Words.fullTime(time));
  }

  public static Look of(Gap gap) {
    return of(Words.join(": ", gap.path(), gap.reason()), "", Icon.WARNING);
  }

  public static Look of(HistoryEvent event) {
    var details = new ArrayList<>(spans(Words.join(" · ", event.age(), event.description())));
    if (!event.excerpt().isEmpty()) {
      details.addAll(spans(" · "));
      details.addAll(event.excerpt());
    }
    return new Look(
        event.markedLabel().isEmpty() ? spans(event.label()) : event.markedLabel(),
        details,
        Words.join("\n", event.label(), event.description(), Words.fullTime(event.time())),
        event.icon(),
        event.failed() ? Tone.FAILED : Tone.NORMAL,
        event.lane(),
        event.checkpoint() != null);
  }

  public static Look of(FileChange file, String remark) {
    var slash = file.path().lastIndexOf('/');
    var name = file.path().substring(slash + 1) + (Sides.isFolder(file) ? "/" : "");
    var folder = file.path().substring(0, Math.max(slash, 0));
    var tone =
        switch (file.kind()) {
          case CREATED -> Tone.CREATED;
          case DELETED -> Tone.DELETED;
          default -> Tone.MODIFIED;
        };
    return of(name, Words.join(" · ", folder, measure(file), remark), null)
        .withTone(tone)
        .withTooltip(Words.join(", ", file.path(), file.kind().wireName(), measure(file), remark));
  }

  public static Look of(ChecklistRow row) {
    if (row.label() == null) {
      var look = of(row.files().get(0), row.description());
      // The colour of a change would say that it is made.
      return Boolean.TRUE.equals(row.ticked()) ? look : look.withTone(Tone.NORMAL);
    }
    var look = of(row.label(), row.description(), row.icon());
    if (row.ticked() == null && !row.children().isEmpty()) {
      return look.withTone(Tone.HEADING);
    }
    return row.dimmed() ? look.withTone(Tone.DIMMED) : look;
  }

  public static Look heading(String label, int count) {
    return of(label, String.valueOf(count), null).withTone(Tone.HEADING);
  }

  public Look withTone(Tone other) {
    return new Look(label, details, tooltip, icon, other, lane, bookmarked);
  }

  public Look withTooltip(String other) {
    return new Look(label, details, other, icon, tone, lane, bookmarked);
  }

  public Look withLane(LaneBadge other) {
    return new Look(label, details, tooltip, icon, tone, other, bookmarked);
  }

  public String text() {
    return label.stream().map(Span::text).collect(Collectors.joining());
  }

  private static List<Span> spans(String text) {
    return text.isEmpty() ? List.of() : List.of(Span.of(text, false));
  }

  /** The lines, and a change of mode, which no diff shows. */
  private static String measure(FileChange file) {
    var from = file.before() == null ? null : file.before().mode();
    var to = file.after() == null ? null : file.after().mode();
    return Words.join(
        " ",
        file.added() > 0 ? "+" + file.added() : null,
        file.removed() > 0 ? "−" + file.removed() : null,
        from == null || to == null || from.equals(to) ? null : "mode %o → %o".formatted(from, to));
  }
}
