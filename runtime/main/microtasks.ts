import { inspect } from 'node:util';
import { promiseHooks } from 'node:v8';
import { QueuedCallbacks } from './callbacks.js';

/** The hooks slow promises down, so they stop once the program has made this many without calling a task. */
const FIRST_BUDGET = 20_000;
const BUDGET_GROWTH = 8;
const SHALLOW = { depth: 0, maxArrayLength: 0, maxStringLength: 0, customInspect: false, showProxy: true };
const { queueMicrotask } = globalThis;

export function isSettled(promise: Promise<unknown>): boolean {
  return !/^[^{]*\{\s*<pending>/.test(inspect(promise, SHALLOW));
}

/** Node does not show the queue of microtasks, so this follows the program's promises to learn if one is in it. */
export class Microtasks {
  /** The promise of each `then` or `await` whose callback has not run, with the one that it waits for. */
  readonly #waiting = new Map<Promise<unknown>, Promise<unknown>>();
  /** For each promise seen, whether it has been resolved. One that has begun to follow another counts as not. */
  #isResolved = new WeakMap<Promise<unknown>, boolean>();
  readonly #callbacks = new QueuedCallbacks();
  #budget = FIRST_BUDGET;
  #left = FIRST_BUDGET;
  #stop: Function | undefined;
  /** False while the queue may hold what the hooks have not seen. */
  #isComplete = true;

  /** It must be made before any of the program's code runs. */
  constructor() {
    this.#start();
  }

  /** Whether a callback of a promise, or one that was queued by itself, may be waiting to run. */
  mayBeQueued(): boolean {
    if (this.#stop === undefined) {
      this.#budget *= BUDGET_GROWTH;
      this.#start();
      queueMicrotask(() => (this.#isComplete = this.#stop !== undefined));
    }
    this.#left = this.#budget;
    if (!this.#isComplete || this.#callbacks.count > 0) return true;
    for (const awaited of this.#waiting.values())
      if (this.#isResolved.get(awaited) ?? isSettled(awaited)) return true;
    return false;
  }

  #start(): void {
    this.#stop = promiseHooks.createHook({
      init: (promise, parent: Promise<unknown> | undefined) => {
        this.#isResolved.set(promise, false);
        if (parent) this.#waiting.set(promise, parent);
        if (--this.#left === 0) this.#pause();
      },
      before: (promise) => {
        this.#waiting.delete(promise);
        this.#isResolved.set(promise, false);
      },
      settled: (promise) => {
        this.#waiting.delete(promise);
        this.#isResolved.set(promise, true);
      },
    });
  }

  #pause(): void {
    this.#stop!();
    this.#stop = undefined;
    this.#isComplete = false;
    this.#waiting.clear();
    this.#isResolved = new WeakMap();
  }
}
