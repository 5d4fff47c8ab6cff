/** Below this, a stride's steps add up to the same whether they are taken one by one or at once. */
const LARGEST_COUNTER = 2 ** 52;

export interface StrideLengths {
  /** By loop. */
  readonly byLoop: Record<number, number>;
  /** Any run of a loop may have longer rounds than the last, so it must have calls for all the workers. */
  fewestCalls: number;
}

/** How many rounds of each counting loop make one call. The program chooses, and tells the scout with each epoch. */
export class Strides {
  lengths: StrideLengths = { byLoop: {}, fewestCalls: 1 };

  /** For the call that starts at `counter`, in a loop that counts from `start` to at least `end`. */
  roundsFrom(loop: number, counter: unknown, start: unknown, end: unknown, step: number): number {
    const { byLoop, fewestCalls } = this.lengths;
    const length = byLoop[loop] ?? 1;
    if (length === 1 || typeof start !== 'number' || typeof end !== 'number') return 1;
    if (!Number.isInteger(counter) || Math.abs(counter as number) > LARGEST_COUNTER) return 1;
    const share = Math.floor((end - start) / step / fewestCalls);
    return share > 1 ? Math.min(length, share) : 1;
  }
}
