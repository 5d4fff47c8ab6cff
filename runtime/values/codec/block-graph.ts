import type { Encoded, Graph } from './input.js';
import type { LaidOutSpan } from './spans.js';

/** One thread's objects and long strings for a block that many calls share. Inputs and outcomes refer to them by number. */
export class BlockGraph {
  readonly roots: readonly unknown[];
  readonly objects: readonly object[];
  readonly spans: readonly LaidOutSpan[];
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
export function sharesMemoryWithBlock({ spans, block }: Graph): boolean {
  return block !== undefined && spans.some(({ buffer }) => block.holds(buffer));
}
