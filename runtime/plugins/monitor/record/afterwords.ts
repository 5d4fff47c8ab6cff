import type { Visit } from '../run.js';
import type { RunEvent } from './events.js';
import { describeError, stackOf } from './preview.js';

/** An error that is first read after so long is unlikely to be changed any more. */
const SETTLING_MS = 100;
const MOST_UNSEEN = 100;

interface Entry {
  readonly order: number;
  readonly time: number;
  /** The error, once it has been seen. */
  thrown: readonly [unknown] | undefined;
  readonly isUnseen: boolean;
}

/**
 * The calls that are over, and of which there is more to tell. An error may show only when the program catches it. Its
 * stack is read later still, since V8 writes the message into it at the first read, and programs often add to that.
 */
export class Afterwords {
  readonly #write: (event: RunEvent) => void;
  /** Since the program last came to a call. */
  #recent: Entry[] = [];
  /** The orders of calls that only seem to have thrown. One that has called a task unexpectedly may yet return. */
  readonly #unseen = new Set<number>();

  constructor(write: (event: RunEvent) => void) {
    this.#write = write;
  }

  /** With `isUnseen`, the call has thrown an error that is not known yet. */
  add(order: number, time: number, thrown: Entry['thrown'], isUnseen: boolean): void {
    this.#recent.push({ order, time, thrown, isUnseen });
  }

  /** The program has met this error. */
  explain(error: unknown): void {
    for (const entry of this.#recent) {
      if (!entry.isUnseen || entry.thrown) continue;
      entry.thrown = [error];
      this.#write({ type: 'amended', order: entry.order, visit: describeError(error) });
    }
  }

  /** A call that seemed to have thrown has come to its end. */
  correct(order: number, visit: Partial<Visit>): void {
    this.flush();
    if (this.#unseen.delete(order))
      this.#write({ type: 'amended', order, visit: { ...visit, error: visit.error ?? null }, isLast: true });
  }

  flushIfSettled(time: number): void {
    if (time - (this.#recent.findLast(({ thrown }) => thrown)?.time ?? time) > SETTLING_MS) this.flush();
  }

  flush(): void {
    if (this.#recent.length === 0) return;
    for (const { order, thrown, isUnseen } of this.#recent.splice(0)) {
      if (isUnseen && !thrown && this.#unseen.size < MOST_UNSEEN) this.#unseen.add(order);
      else this.#write({ type: 'amended', order, stack: thrown && stackOf(thrown[0]), isLast: true });
    }
  }
}
