import type { Progress, Upcoming } from '../shared/progress.js';
import { ScoutApi } from './api.js';
import { UNKNOWN, valueOf } from './future.js';

type Callback = (...given: unknown[]) => unknown;

/** The part of the slice's `$ss` with which it takes the program up in the middle of a statement. */
export class ResumingApi extends ScoutApi {
  #underWay: { point: number; rounds: number } | undefined;

  /** An epoch starts at `point`. */
  arrive(point: number, state: readonly unknown[]): void {
    const { rounds } = JSON.parse(state.at(-1) as string) as Progress;
    this.#underWay = rounds > 0 ? { point, rounds } : undefined;
  }

  /** The callback of the statement at `point`, as in `xs.map(callback)`. */
  resumeRounds(point: number, callback: Callback): Callback {
    if (this.#underWay?.point !== point) return callback;
    let { rounds } = this.#underWay;
    this.#underWay = undefined;
    return (...given) => (rounds-- > 0 ? UNKNOWN : callback(...given));
  }

  /** The same as `resume`, for a `for await`. */
  *resumeAwaiting(iterable: () => unknown, skip: number): Iterable<unknown> {
    const source = valueOf(iterable()) as Partial<Upcoming>;
    if (source.$ss_upcoming === undefined) return yield* this.resume(iterable, skip);
    yield* this.resume(() => source.$ss_upcoming, 0);
    this.stop();
  }
}
