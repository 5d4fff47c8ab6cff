// A worker takes time to start, and must load, read and warm up the code and the packages that the main thread has already.
// So that runs calls itself in the place of one worker, and the others join in only once that is likely to pay.
import { mayActOnWorker, type Manifest, type TaskInfo } from '../manifest.js';
import type { SharedWord, WordAllocator } from './words.js';

/** It only ever counts down. */
export const enum Phase {
  /** The workers run all the calls. */
  Delegated,
  /** The main thread takes the oldest calls, and all workers but one take those further on. */
  Shared,
  /** The main thread runs every call, while the scout counts how many are to come. */
  Solo,
}

/** A call in place must hold the program up until it ends, and must need nothing that only the scout keeps track of. */
function suitsMainThread(task: TaskInfo): boolean {
  const { isAsync, awaited, locals, scratch, limit, hasResources, splitting, spreadsInPlace } = task;
  const isCounted = limit !== undefined || hasResources || splitting || spreadsInPlace;
  return (!isAsync || awaited === 'alone') && !locals && !scratch && !isCounted && !mayActOnWorker(task);
}

/** A workflow's job that took hours on the main thread would hold up the branches beside it. */
export function suitsSharing({ tasks, isWorkflow }: Manifest): boolean {
  return !isWorkflow && tasks.every(suitsMainThread);
}

export class SharingWords {
  /** The coordinator ends `Solo`, and the main program ends `Shared`. */
  readonly phase: SharedWord;
  /** The scout sets it to 1 once a call's result is needed beyond its own round, which only a worker can give it. */
  readonly needsResults: SharedWord;
  /** The main program writes these. The calls that it has begun alone: in all, and as the next one's number. */
  readonly soloCalls: SharedWord;
  readonly reached: SharedWord;
  /** It sets this to 1 at each resume point that it passes alone, and the coordinator clears it. */
  readonly isAmongCalls: SharedWord;
  /** By task: 1 if its calls end a round, as by adding to a total, and are too small to send. */
  readonly endsInPlace: Int32Array;
  /** Whoever ends the present phase writes this. */
  readonly #roundUs: SharedWord;

  constructor(from: WordAllocator, tasks: number) {
    this.phase = from.word();
    this.needsResults = from.word();
    this.soloCalls = from.word();
    this.reached = from.word();
    this.isAmongCalls = from.word();
    this.#roundUs = from.word();
    this.endsInPlace = from.array(tasks);
  }

  /** How long a round takes the main thread. */
  get roundMs(): number {
    return this.#roundUs.get() / 1000;
  }

  noteRound(ms: number): void {
    this.#roundUs.set(Math.min(1000 * ms, 2 ** 30));
  }
}
