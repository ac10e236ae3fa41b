package dev.turnback.support;

import dev.turnback.client.Threads;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** Waiting for a condition. The limit only turns a hang into a failure. */
public final class Until {
  private static final Duration LIMIT = Duration.ofSeconds(45);

  private Until() {}

  /** Asks until the answer is neither null, false nor an empty optional. */
  public static <T> T until(String what, Supplier<T> probe) {
    var deadline = Instant.now().plus(LIMIT);
    while (Instant.now().isBefore(deadline)) {
      var answer = probe.get();
      if (answer != null && !answer.equals(false) && !answer.equals(Optional.empty())) {
        return answer;
      }
      Threads.rest(15);
    }
    throw new AssertionError("Gave up waiting for " + what);
  }

  /** Takes the first item that fits out of a list that another thread fills. */
  public static <T> T take(String what, Collection<T> from, Predicate<T> fits) {
    try {
      var found = until(what, () -> from.stream().filter(fits).findFirst().orElse(null));
      from.remove(found);
      return found;
    } catch (AssertionError missing) {
      throw new AssertionError(missing.getMessage() + " among " + from);
    }
  }
}
