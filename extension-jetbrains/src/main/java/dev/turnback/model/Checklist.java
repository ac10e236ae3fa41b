package dev.turnback.model;

import java.util.List;

/** A list with check boxes. A tick goes to the server, and the boxes show what it made of that. */
public interface Checklist {
  /** {@code ticked} is null for a row without a box. */
  record Entry(String id, Look look, Boolean ticked, List<Entry> children) {
    @Override
    public String toString() {
      return look.text();
    }
  }

  /** What stands above the list, its rows, and whether it can be accepted. */
  record Sheet(String message, List<Entry> entries, boolean acceptable) {}

  Sheet sheet();

  /** Blocks. If it fails, the sheet stays as it was. */
  void tick(String id, boolean ticked);
}
