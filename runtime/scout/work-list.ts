import { Field } from '../shared/slots.js';
import { IssuedCall } from './call.js';
import type { Epoch } from './epoch.js';
import type { Vertex } from './scheduler.js';

/** The end of a round, which adds to the list from the results of `calls`. */
interface Tail {
  readonly calls: readonly Vertex[];
  readonly run: () => void;
}

function isOver({ stage }: Vertex): boolean {
  return stage === 'done' || stage === 'failed';
}

/** A loop whose list grows from the results. The slice takes the entries that are there, and ends each round later. */
export class WorkList {
  readonly #epoch: Epoch;
  /** The program takes the newest entry first, and so makes the calls in another order than they are issued. */
  readonly #isStack: boolean;
  readonly #outer: WorkList | undefined;
  readonly #tails = new Set<Tail>();
  #calls: Vertex[] = [];

  constructor(epoch: Epoch, isStack: boolean) {
    this.#epoch = epoch;
    this.#isStack = isStack;
    this.#outer = epoch.workList;
    epoch.workList = this;
    if (isStack) epoch.announceAnyOrder();
  }

  /** The program could not find a member of a frame out of order. */
  get allowsFrames(): boolean {
    return !this.#isStack;
  }

  /** The present round has issued this call, or has put a call in this frame. */
  note(call: Vertex): void {
    if (this.#calls.at(-1) !== call) this.#calls.push(call);
  }

  /** `values` are those of the variables that later rounds assign. */
  postpone(tail: (...values: unknown[]) => void, ...values: unknown[]): void {
    for (const call of this.#calls) this.#epoch.watch(call);
    this.#tails.add({ calls: this.#calls, run: () => tail(...values) });
    this.#calls = [];
  }

  /** Ends the rounds that it can, and then waits for others for as long as there is no entry. */
  refill(hasEntry: () => unknown): void {
    const epoch = this.#epoch;
    for (;;) {
      for (let tail; (tail = this.#next())?.calls.every(({ stage }) => stage === 'done');) this.#end(tail!);
      if (this.#tails.size === 0 || hasEntry()) return;
      this.#endNext();
      if (epoch.isCancelled) epoch.stop();
    }
  }

  /** The entries of an array, a set or a map, of which `taken` have been taken before. */
  *follow(
    entries: Iterable<unknown>,
    list: () => { length?: number; size?: number },
    taken: number,
  ): Iterable<unknown> {
    for (const entry of entries) {
      yield entry;
      taken++;
      this.refill(() => (list().length ?? list().size!) > taken);
    }
  }

  /** The loop is over. */
  finish(): void {
    if (!this.#isStack) this.refill(() => false);
  }

  close(): void {
    this.#epoch.workList = this.#outer;
  }

  /** Rounds end in the program's order. For a stack that is known only as the program makes their calls. */
  #next(): Tail | undefined {
    for (const tail of this.#tails) if (!this.#isStack || this.#isReached(tail)) return tail;
    return undefined;
  }

  #isReached({ calls: [call] }: Tail): boolean {
    const { window, slots } = this.#epoch;
    const isPending =
      call instanceof IssuedCall && window.at(call.number) === call && call.stage !== 'failed';
    return !isPending || slots.get(call.number, Field.Locked) === 1;
  }

  #endNext(): void {
    const epoch = this.#epoch;
    if (this.#next() === undefined) epoch.awaitMain(() => this.#next() !== undefined);
    const tail = this.#next();
    if (tail === undefined) return;
    for (const call of tail.calls) if (!isOver(call)) epoch.awaitStep(call);
    if (!epoch.isCancelled) this.#end(tail);
  }

  #end(tail: Tail): void {
    this.#tails.delete(tail);
    tail.run();
  }
}
