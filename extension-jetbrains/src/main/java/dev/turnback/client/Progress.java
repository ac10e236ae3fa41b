package dev.turnback.client;

/** Watches one request. */
public interface Progress {
  Progress NONE = new Progress() {};

  default boolean isCancelled() {
    return false;
  }

  /** A step begins, in place of any earlier one. */
  default void begin(String title, boolean cancellable) {}

  /** Either may be null. */
  default void report(String message, Integer percentage) {}
}
