import { takeAbandonment } from '../effects/io/abandon.js';
import type { Progress, Upcoming } from '../shared/progress.js';
import { RandomSites } from '../shared/random.js';
import { ScoutApi } from './api.js';
import { Future, UNKNOWN, valueOf } from './future.js';

type Callback = (...given: unknown[]) => unknown;

/** The part of the slice's `$ss` with which it takes the program up where that is. */
export class ResumingApi extends ScoutApi {
  /** Repeats a statement that gives a built-in a helper. */
  readonly settings: ((() => void) | undefined)[] = [];
  readonly random = new RandomSites();
  #settingsMade = 0;
  #underWay: { point: number; rounds: number } | undefined;

  /** An epoch starts at `point`. */
  arrive(point: number, state: readonly unknown[]): void {
    const { rounds, random, strides } = JSON.parse(state.at(-1) as string) as Progress;
    this.#underWay = rounds > 0 ? { point, rounds } : undefined;
    this.strides.lengths = strides;
    this.random.follow(Reflect.get(Math, 'random'), random);
    while (this.#settingsMade < this.setUp.settings.length) {
      try {
        this.settings[this.setUp.settings[this.#settingsMade++]]?.();
      } catch {
        // Then the slice ends where it needs what is missing.
        takeAbandonment();
      }
    }
  }

  /** The callback of the statement at `point`, as in `xs.map(callback)`. */
  resumeRounds(point: number, callback: Callback): Callback {
    if (this.#underWay?.point !== point) return callback;
    let { rounds } = this.#underWay;
    this.#underWay = undefined;
    return (...given) => (rounds-- > 0 ? UNKNOWN : callback(...given));
  }

  /** The callback of `find` or the like, which is taken to give `goesOnWith` while its result is not known. */
  searching(callback: Callback, goesOnWith: boolean): Callback {
    return function (this: unknown, ...given) {
      const result = Future.peek(callback.apply(this, given));
      return Future.is(result) ? goesOnWith : result;
    };
  }

  /** The same as `resume`, for a `for await`. */
  *resumeAwaiting(iterable: () => unknown, skip: number): Iterable<unknown> {
    const source = valueOf(iterable()) as Partial<Upcoming>;
    if (source.$ss_upcoming === undefined) return yield* this.resume(iterable, skip);
    yield* this.resume(() => source.$ss_upcoming, 0);
    this.stop();
  }
}
