import type { Encoded, Graph } from './input.js';
import type { Span } from './spans.js';

/** A large graph, and long strings, that many calls share. Their inputs and outcomes refer to its parts by number. */
export class Bulk {
  readonly roots: readonly unknown[];
  readonly objects: readonly object[];
  readonly spans: readonly Span[];
  readonly size: number;
  #numbers: Map<object, number> | undefined;
  #buffers: Set<unknown> | undefined;

  constructor(roots: readonly unknown[], { objects, spans, numbers }: Graph & Pick<Encoded, 'numbers'>) {
    this.#numbers = numbers;
    this.roots = roots;
    this.objects = objects;
    this.spans = spans;
    this.size = objects.length + roots.length;
  }

  at(number: number): unknown {
    return number < this.objects.length ? this.objects[number] : this.roots[number - this.objects.length];
  }

  numberOf(value: object | string): number | undefined {
    if (typeof value === 'string') {
      const index = this.roots.indexOf(value);
      return index < 0 ? undefined : this.objects.length + index;
    }
    if (this.#numbers === undefined) {
      const numbers = (this.#numbers = new Map<object, number>());
      this.objects.forEach((object, number) => numbers.set(object, number));
    }
    return this.#numbers.get(value);
  }

  /** Whether it is one of the objects, or a buffer of which it has some bytes. */
  holds(object: object): boolean {
    this.#buffers ??= new Set(this.spans.map(({ buffer }) => buffer));
    return this.#buffers.has(object) || this.numberOf(object) !== undefined;
  }

  hasObjects({ objects }: Graph): boolean {
    return (
      objects.length === this.objects.length &&
      objects.every((object, index) => object === this.objects[index])
    );
  }

  hasRoots(roots: readonly unknown[]): boolean {
    return roots.length === this.roots.length && roots.every((root, index) => root === this.roots[index]);
  }
}

/** Two copies of the same bytes would not see each other's changes. */
export function sharesMemoryWithBulk({ spans, bulk }: Graph): boolean {
  return bulk !== undefined && spans.some(({ buffer }) => bulk.holds(buffer));
}
