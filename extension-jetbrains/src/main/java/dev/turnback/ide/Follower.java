package dev.turnback.ide;

import dev.turnback.client.Coalesced;
import dev.turnback.client.Failure;
import dev.turnback.workspace.Workspace;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;

/** Keeps a pane showing what the server says about one subject. An older answer is dropped. */
final class Follower<K, V> {
  private static final long REST_MS = 100;

  private final Function<K, V> read;
  private final Consumer<V> show;
  private final Consumer<String> explain;
  private final Coalesced reload;
  private volatile K subject;
  private V shown;

  /** {@code read} may block. {@code explain} gets a failure, or an empty text for no subject. */
  Follower(Workspace workspace, Function<K, V> read, Consumer<V> show, Consumer<String> explain) {
    this.read = read;
    this.show = show;
    this.explain = explain;
    reload = new Coalesced(workspace::run, REST_MS, this::load);
  }

  /** Null for none. The same subject is read again, and redrawn if it has changed. */
  void follow(K other) {
    subject = other;
    reload.run();
  }

  private void load() {
    var asked = subject;
    try {
      deliver(asked, asked == null ? null : read.apply(asked), "");
    } catch (Failure failure) {
      deliver(asked, null, failure.explanation());
    }
  }

  private void deliver(K asked, V value, String problem) {
    Ui.draw(
        () -> {
          if (!Objects.equals(asked, subject)) {
            return;
          }
          if (value == null) {
            explain.accept(problem);
          } else if (!value.equals(shown)) {
            show.accept(value);
          }
          shown = value;
        });
  }
}
