package dev.turnback.model;

import java.util.List;
import java.util.function.Supplier;

/**
 * A row of a tree. Every supplier may block.
 *
 * @param id the same across reloads, and unique in the tree
 * @param children null for a leaf
 * @param open what a double click or Enter does, or null
 * @param subject what it stands for, or null
 */
public record Node(
    String id,
    Look look,
    Supplier<List<Node>> children,
    boolean startsExpanded,
    Supplier<List<Command>> menu,
    Runnable open,
    Object subject) {
  public Node(String id, Look look) {
    this(id, look, null, false, List::of, null, null);
  }

  public Node withChildren(Supplier<List<Node>> other, boolean expanded) {
    return new Node(id, look, other, expanded, menu, open, subject);
  }

  public Node withMenu(Supplier<List<Command>> other) {
    return new Node(id, look, children, startsExpanded, other, open, subject);
  }

  public Node withOpen(Runnable other) {
    return new Node(id, look, children, startsExpanded, menu, other, subject);
  }

  public Node withSubject(Object other) {
    return new Node(id, look, children, startsExpanded, menu, open, other);
  }

  /** What typing in a tree searches. */
  @Override
  public String toString() {
    return look.text();
  }
}
