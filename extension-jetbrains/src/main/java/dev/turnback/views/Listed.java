package dev.turnback.views;

import dev.turnback.protocol.Page;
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
      var page =
          list.apply(
              Page.of()
                  .withOffset(offset + items.size())
                  .withLimit(Math.min(count - items.size(), LARGEST_PAGE)));
      items.addAll(page.items());
      if (page.items().isEmpty() || items.size() >= Math.min(count, page.total() - offset)) {
        return new Listed<>(items, page.total());
      }
    }
  }
}
