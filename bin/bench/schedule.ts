/** A step of a simulated run. It starts when all those before it have ended and, if it needs one, a worker is free. */
export interface ScheduledCall {
  readonly ms: number;
  readonly needsWorker: boolean;
  /** Indices of earlier steps. */
  readonly after: readonly number[];
}

/** A binary heap. */
class Queue {
  readonly #items: number[] = [];
  readonly #keyOf: (item: number) => number;

  constructor(keyOf: (item: number) => number) {
    this.#keyOf = keyOf;
  }

  add(item: number): void {
    const items = this.#items;
    let at = items.length;
    for (; at > 0 && this.#keyOf(items[(at - 1) >> 1]) > this.#keyOf(item); at = (at - 1) >> 1)
      items[at] = items[(at - 1) >> 1];
    items[at] = item;
  }

  takeLeast(): number | undefined {
    const items = this.#items;
    const [least, last] = [items[0], items.pop()!];
    if (items.length === 0) return least;
    let at = 0;
    for (let child = 1; child < items.length; at = child, child = 2 * at + 1) {
      if (child + 1 < items.length && this.#keyOf(items[child + 1]) < this.#keyOf(items[child])) child++;
      if (this.#keyOf(items[child]) >= this.#keyOf(last)) break;
      items[at] = items[child];
    }
    items[at] = last;
    return least;
  }
}

/** Gives the time that the steps take on so many workers, which serve them in the order in which they become ready. */
export function scheduler(steps: readonly ScheduledCall[]): (workers: number) => number {
  const followers = steps.map((): number[] => []);
  steps.forEach(({ after }, index) => after.forEach((earlier) => followers[earlier].push(index)));

  return (workers) => {
    const readyAt = new Float64Array(steps.length);
    const awaited = Int32Array.from(steps, ({ after }) => after.length);
    const ready = new Queue((step) => readyAt[step]);
    const freeAt = new Queue((time) => time);
    for (let worker = 0; worker < workers; worker++) freeAt.add(0);
    awaited.forEach((count, step) => count === 0 && ready.add(step));

    let last = 0;
    for (let step; (step = ready.takeLeast()) !== undefined;) {
      const { ms, needsWorker } = steps[step];
      const end = Math.max(readyAt[step], needsWorker ? freeAt.takeLeast()! : 0) + ms;
      if (needsWorker) freeAt.add(end);
      last = Math.max(last, end);
      for (const follower of followers[step]) {
        readyAt[follower] = Math.max(readyAt[follower], end);
        if (--awaited[follower] === 0) ready.add(follower);
      }
    }
    return last;
  };
}
