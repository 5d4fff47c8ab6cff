// A parser keeps its place in the `lastIndex` of a pattern, and mostly sets it before each use. So these positions are
// no part of the digest: a call depends only on those that it reads before it writes them.

/** By the number of a pattern in the snapshot. */
export type Positions = [pattern: number, position: number][];

/** Notes what one call does to the positions of some patterns. */
export class PositionWatch {
  readonly reads: Positions = [];
  readonly #patterns: readonly RegExp[];
  readonly #standIns: { readonly position: number; valueOf(): number }[];

  constructor(patterns: readonly RegExp[], onRead: () => void) {
    this.#patterns = patterns;
    this.#standIns = patterns.map((pattern, index) => {
      const position = pattern.lastIndex;
      // `lastIndex` cannot be an accessor, but the engine turns it into a number whenever it uses it.
      const valueOf = (): number => {
        if (!this.reads.some(([read]) => read === index)) this.reads.push([index, position]);
        onRead();
        return position;
      };
      const standIn = { position, valueOf, toString: () => String(valueOf()), toJSON: valueOf };
      Reflect.set(pattern, 'lastIndex', standIn);
      return standIn;
    });
  }

  /** Gives the positions that the call has written. */
  end(): Positions {
    return this.#patterns.flatMap((pattern, index): Positions => {
      const standIn = this.#standIns[index];
      if ((pattern.lastIndex as unknown) !== standIn) return [[index, Number(pattern.lastIndex)]];
      pattern.lastIndex = standIn.position;
      return [];
    });
  }
}
