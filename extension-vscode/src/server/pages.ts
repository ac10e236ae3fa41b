import type { Page } from "../protocol";

const LARGEST_PAGE = 1000;

export interface Listed<T> {
  items: T[];
  total: number;
}

/** Reads up to `count` items from `offset` on, in as many requests as that takes. */
export async function readPages<T>(
  read: (page: Page) => Promise<Listed<T>>,
  offset = 0,
  count = Infinity,
): Promise<Listed<T>> {
  const items: T[] = [];
  for (;;) {
    const limit = Math.min(count - items.length, LARGEST_PAGE);
    const page = await read({ offset: offset + items.length, limit });
    items.push(...page.items);
    const done = items.length >= Math.min(count, page.total - offset) || page.items.length === 0;
    if (done) return { items, total: page.total };
  }
}
