package dev.turnback.views;

import dev.turnback.model.Look;
import dev.turnback.model.Node;
import dev.turnback.model.Words;
import dev.turnback.protocol.Page;
import dev.turnback.workspace.Workspace;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** Part of a list, and the length of the whole. */
record Listed<T>(List<T> items, int total) {
  private static final int LARGEST_PAGE = 1000;

  /** Reads up to {@code count} items from {@code offset} on, in as many requests as that takes. */
  static <T> Listed<T> read(Function<Page, Listed<T>> list, int offset, int count) {
    var items = new ArrayList<T>();
    while (true) {
      var limit = Math.min(count - items.size(), LARGEST_PAGE);
      var page = list.apply(Page.of().withOffset(offset + items.size()).withLimit(limit));
      items.addAll(page.items());
      if (page.items().isEmpty() || items.size() >= Math.min(count, page.total() - offset)) {
        return new Listed<>(items, page.total());
      }
    }
  }

  static <T> List<T> all(Function<Page, Listed<T>> list) {
    return read(list, 0, Integer.MAX_VALUE).items();
  }

  /** The row that stands for the items that are not listed yet. Opening it runs {@code widen}. */
  static Node more(Workspace workspace, String id, int count, String noun, Runnable widen) {
    var look = Look.of(Words.count(count, noun) + "…", "double-click to list them", null);
    return new Node(id, look)
        .withOpen(
            () -> {
              widen.run();
              workspace.changed();
            });
  }
}
