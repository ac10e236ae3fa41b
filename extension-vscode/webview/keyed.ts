// Redraws only the children whose data changed. The others stay in the document, and so keep
// their focus, their selected text and a click that is half done.

export interface Part {
  key: string;
  /** All that `draw` depends on. */
  data: unknown;
  draw: () => HTMLElement;
}

export class KeyedChildren {
  private drawn = new Map<string, { json: string; node: HTMLElement }>();

  constructor(private readonly parent: HTMLElement) {}

  /** Returns the parts' elements, in order. */
  update(parts: Part[]): HTMLElement[] {
    const before = this.drawn;
    const focused = document.activeElement;
    let refocus: HTMLElement | undefined;
    this.drawn = new Map();
    const nodes = parts.map(({ key, data, draw }) => {
      const json = JSON.stringify(data);
      const old = before.get(key);
      const node = old?.json === json ? old.node : draw();
      if (old && old.node !== node && old.node.contains(focused))
        refocus = counterpart(old.node, node);
      this.drawn.set(key, { json, node });
      return node;
    });
    const kept = new Set<Element>(nodes);
    for (const child of [...this.parent.children]) if (!kept.has(child)) child.remove();
    nodes.forEach((node, index) => {
      const present = this.parent.children[index] ?? null;
      if (present !== node) this.parent.insertBefore(node, present);
    });
    if (document.hasFocus()) refocus?.focus({ preventScroll: true });
    return nodes;
  }
}

/** The control in `fresh` that stands where the focused one stands in `old`. */
function counterpart(old: HTMLElement, fresh: HTMLElement): HTMLElement | undefined {
  const controls = (root: HTMLElement): HTMLElement[] => [
    root,
    ...root.querySelectorAll<HTMLElement>("button, summary"),
  ];
  return controls(fresh)[controls(old).indexOf(document.activeElement as HTMLElement)];
}
