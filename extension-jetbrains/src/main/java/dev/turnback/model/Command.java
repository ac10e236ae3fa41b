package dev.turnback.model;

/**
 * A menu item or a button.
 *
 * @param disabled why it is not available, or null
 * @param work may block, and may fail
 */
public record Command(String label, String disabled, Runnable work) {
  public static final Command SEPARATOR = new Command("", () -> {});

  public Command(String label, Runnable work) {
    this(label, null, work);
  }
}
