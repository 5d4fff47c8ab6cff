import { WINDOW } from './slots.js';
import type { SharedWord, WordAllocator } from './words.js';

/** A call that was squashed, or taken out of turn, keeps its place for a while. */
const LENGTH = 2 * WINDOW;
/** How far from the head an older call is looked for. */
const CHOICE = 64;

/** The numbers of calls, from one writer to any number of readers. */
export class CallQueue {
  /** How many calls have been taken from it, and how many added. */
  readonly head: SharedWord;
  readonly tail: SharedWord;
  readonly #calls: Int32Array;

  constructor(from: WordAllocator) {
    this.head = from.word();
    this.tail = from.word();
    this.#calls = from.array(LENGTH);
  }

  get length(): number {
    return this.tail.get() - this.head.get();
  }

  push(call: number): void {
    const tail = this.tail.get();
    this.#calls[tail & (LENGTH - 1)] = call;
    this.tail.set(tail + 1);
  }

  /** Gives -1 if it is empty. */
  shift(): number {
    for (;;) {
      const head = this.head.get();
      if (head === this.tail.get()) return -1;
      const call = this.#calls[head & (LENGTH - 1)];
      if (this.head.exchange(head, head + 1) === head) return call;
    }
  }

  /** The ready call that has `count` others before it, or else the last, or -1. It stays in the queue. */
  behind(count: number, isReady: (call: number) => boolean): number {
    let found = -1;
    for (let place = this.head.get(), left = count; left >= 0 && place !== this.tail.get(); place++) {
      const call = this.#calls[place & (LENGTH - 1)];
      if (isReady(call)) [found, left] = [call, left - 1];
      else if (found < 0) this.head.exchange(place, place + 1);
    }
    return found;
  }

  /** The oldest ready call near the head, which stays in the queue, or -1 if that is the head. */
  olderThanHead(isReady: (call: number) => boolean): number {
    const head = this.head.get();
    const count = Math.min(this.tail.get() - head, CHOICE);
    const at = (place: number): number => this.#calls[(head + place) & (LENGTH - 1)];
    let oldest = 0;
    for (let place = 1; place < count; place++)
      if (at(place) < at(oldest) && isReady(at(place))) oldest = place;
    return oldest > 0 ? at(oldest) : -1;
  }
}
