import { now } from '../shared/clock.js';
import { Unsplittable } from '../shared/control.js';
import { SMALLEST_SPLIT_MS } from '../shared/policy/index.js';
import type { ActualCall } from './program.js';
import type { RunAhead } from './run-ahead.js';

/** What the monitor hears of a body that runs on the main thread. */
export interface BodyWatch {
  enter(): unknown;
  leave(body: unknown, value?: unknown): void;
  /** The body has thrown. To catch the error and throw it again would change where Node says that it came from. */
  unwound(body: unknown): void;
  /** The body that is running, if any, has inner calls that count as the program's. */
  open(): void;
}

const NO_RESULT = Symbol('no result');

export interface NestedOptions {
  readonly inlines: boolean;
  readonly watch: BodyWatch | undefined;
  /** Hears that `isInSplit` or `isInWhole` has changed. */
  readonly onChange: () => void;
}

/** Runs the bodies of tasks that call tasks. It makes each such call again itself, and so sees where that ends. */
export class NestedCalls {
  /** The next first line is that of such a call, and must let its body run. */
  isReentering = false;
  /** A recursive call is running whole, so the calls inside it do not ask. */
  isInWhole = false;
  readonly #runAhead: RunAhead;
  readonly #options: NestedOptions;
  #depth = 0;
  #isSplitNext = false;

  constructor(runAhead: RunAhead, options: NestedOptions) {
    this.#runAhead = runAhead;
    this.#options = options;
  }

  /** Whether the body of a split call is running, whose inner calls are each worth a look. */
  get isInSplit(): boolean {
    return this.#depth > 0;
  }

  /** The call that is about to run in place has been split, and the epoch has turned to its inner calls. */
  noteSplit(): void {
    this.#isSplitNext = true;
  }

  /** An inner call has not been predicted, so calls may not leave their inputs as they found them after all. */
  noteMiss(task: number): void {
    this.#runAhead.pool!.board.program.unsplittable[task] |= Unsplittable.KeepsChanges;
  }

  /** Whether `run` must make this call, which no worker has done. */
  takes({ task }: ActualCall): boolean {
    return this.#isSplitNext || task.isBare === true;
  }

  run(site: ActualCall): unknown {
    const isSplit = this.#isSplitNext;
    this.#isSplitNext = false;
    return isSplit ? this.#runSplit(site) : this.#runWhole(site);
  }

  #tellEnd(body: unknown, result: unknown): void {
    if (body && result === NO_RESULT) this.#options.watch!.unwound(body);
    else if (body) this.#options.watch!.leave(body, result);
  }

  #runWhole({ surroundings }: ActualCall): unknown {
    const { watch, onChange } = this.#options;
    const body = watch?.enter();
    this.isInWhole = true;
    let result: unknown = NO_RESULT;
    try {
      onChange();
      return (result = surroundings!.again!());
    } finally {
      this.isInWhole = false;
      onChange();
      this.#tellEnd(body, result);
    }
  }

  #runSplit({ id, surroundings }: ActualCall): unknown {
    const runAhead = this.#runAhead;
    const { watch, onChange, inlines } = this.#options;
    const { epoch, throttle } = runAhead;
    const pool = runAhead.pool!;
    const [awakeMs, workedMs] = [now() - pool.sleptMs, throttle.policy.workedMs];
    // Its inner calls are calls of the program's, and its own work is the program's too.
    const body = watch?.enter();
    watch?.open();
    let result: unknown = NO_RESULT;
    this.#depth++;
    try {
      onChange();
      this.isReentering = true;
      return (result = surroundings!.again!());
    } finally {
      this.#tellEnd(body, result);
      this.isReentering = false;
      this.#depth--;
      if (epoch !== undefined && epoch === runAhead.epoch) epoch.ascend();
      else runAhead.endEpoch();
      onChange();
      if (this.#depth === 0 && inlines) {
        const ownMs = now() - pool.sleptMs - awakeMs;
        const innerMs = throttle.policy.workedMs - workedMs;
        const { unsplittable } = pool.board.program;
        unsplittable[id] &= Unsplittable.KeepsChanges;
        if (ownMs + innerMs < SMALLEST_SPLIT_MS || innerMs < ownMs) unsplittable[id] |= Unsplittable.Small;
        if (ownMs > SMALLEST_SPLIT_MS && innerMs < ownMs / 4) unsplittable[id] |= Unsplittable.Serial;
      }
    }
  }
}
