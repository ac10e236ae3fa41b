package dev.turnback.client;

/** Watches one request. */
public interface Progress {
  Progress NONE = new Progress() {};

  default boolean isCancelled() {
    return false;
  }

  /** Either may be null. */
  default void report(String message, Integer percentage) {}
}
