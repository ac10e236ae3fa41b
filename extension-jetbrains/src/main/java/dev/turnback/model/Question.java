package dev.turnback.model;

import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;

/** A dialog that explains something and may have fields. The person's answers go in the fields. */
public record Question(String title, String detail, String accept, List<Field> fields) {
  public Question(String title, String detail, String accept, Field... fields) {
    this(title, detail, accept, List.of(fields));
  }

  public enum Kind {
    LINE,
    TEXT,
    FILE,
    CHOICE
  }

  /** The first field that still needs an answer. */
  public Optional<Field> unanswered() {
    return fields.stream()
        .filter(it -> it.required && it.isEnabled() && it.value.isBlank())
        .findFirst();
  }

  public static final class Field {
    public final Kind kind;
    public final String label;

    /** Shown while it is empty. */
    public final String hint;

    public final List<String> choices;
    private volatile String value;
    private boolean required;
    private BooleanSupplier enabled = () -> true;

    public Field(Kind kind, String label, String hint, String value) {
      this(kind, label, hint, value, List.of());
    }

    private Field(Kind kind, String label, String hint, String value, List<String> choices) {
      this.kind = kind;
      this.label = label;
      this.hint = hint;
      this.value = value;
      this.choices = choices;
    }

    public static Field line(String label, String hint) {
      return new Field(Kind.LINE, label, hint, "");
    }

    /** The first is chosen at first. */
    public static Field choice(String label, Collection<String> choices) {
      return new Field(Kind.CHOICE, label, "", choices.iterator().next(), List.copyOf(choices));
    }

    public Field required() {
      required = true;
      return this;
    }

    public Field enabledWhen(BooleanSupplier condition) {
      enabled = condition;
      return this;
    }

    public boolean isEnabled() {
      return enabled.getAsBoolean();
    }

    public String value() {
      return value;
    }

    /** Without the space around it. Null if it is blank, which leaves the choice to the server. */
    public String valueOrNull() {
      return value.isBlank() ? null : value.strip();
    }

    public void set(String answer) {
      value = answer;
    }
  }
}
