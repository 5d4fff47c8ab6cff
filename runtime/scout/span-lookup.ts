// A call may have tens of thousands of typed arrays, such as the rows of a matrix. A search of all for each would stall it.
import type { Span } from '../shared/span-plan.js';

interface Spanned {
  readonly span: Span;
}

/** Finds an item by its exact span. */
export class SpanMap<Item extends Spanned> {
  readonly #buffers = new Map<ArrayBufferLike, Map<number, Item[]>>();

  constructor(items: readonly Item[] = []) {
    for (const item of items) this.add(item);
  }

  add(item: Item): void {
    const { buffer, start } = item.span;
    const starts = this.#buffers.get(buffer) ?? new Map<number, Item[]>();
    this.#buffers.set(buffer, starts.set(start, [...(starts.get(start) ?? []), item]));
  }

  get({ buffer, start, length }: Span): Item | undefined {
    const items = this.#buffers.get(buffer)?.get(start);
    return items?.find(({ span }) => span.length === length);
  }
}

/** Finds the items that may overlap a span. */
export class Overlaps<Item extends Spanned> {
  /** The items in the order of their starts, and for each the furthest end so far. */
  readonly #buffers = new Map<ArrayBufferLike, { items: Item[]; ends: number[] }>();

  constructor(items: readonly Item[]) {
    for (const item of items.toSorted((a, b) => a.span.start - b.span.start)) {
      const { buffer, start, length } = item.span;
      const group = this.#buffers.get(buffer) ?? { items: [], ends: [] };
      group.items.push(item);
      group.ends.push(Math.max(group.ends.at(-1) ?? 0, start + length));
      this.#buffers.set(buffer, group);
    }
  }

  near({ buffer, start, length }: Span): readonly Item[] {
    const group = this.#buffers.get(buffer);
    if (group === undefined) return [];
    const { items, ends } = group;
    let first = 0;
    for (let high = ends.length; first < high;) {
      const middle = (first + high) >> 1;
      if (ends[middle] <= start) first = middle + 1;
      else high = middle;
    }
    let end = first;
    while (end < items.length && items[end].span.start < start + length) end++;
    return items.slice(first, end);
  }
}
