import { now } from '../shared/clock.js';
import { closuresWorthReading, waitBeforeReadingMs } from '../shared/policy.js';

/** A first look that has been broken off. */
interface Unfinished {
  readonly since: number;
  /** How many closures have been read. Their values are kept, so the next try goes on from there. */
  read: number;
  /** When the call began that then ran in place, unless its time has been used. */
  timedFrom: number | undefined;
  until: number;
}

/** Reading a large package for the first time takes seconds on every thread. This decides when the calls are worth it. */
export class FirstLooks {
  readonly #unfinished: (Unfinished | undefined)[] = [];

  /** Whether all of these tasks are to run in place for now. */
  putsOff(tasks: readonly number[] = []): boolean {
    if (this.#unfinished.length === 0 || tasks.length === 0) return false;
    return tasks.every((task) => now() < (this.#unfinished[task]?.until ?? 0));
  }

  /** How many more closures may be read now. `spared` is how many of the predicted calls the workers would save. */
  allowance(task: number, spared: number, statedMs: number): number {
    const { since = now(), read = 0, timedFrom } = this.#unfinished[task] ?? {};
    const callMs = timedFrom === undefined ? 0 : now() - timedFrom;
    return closuresWorthReading({ read, waitedMs: now() - since, callMs, statedMs, spared });
  }

  /** The look has used up `allowance`, and the call runs in place. The first such call is timed. */
  breakOff(task: number, allowance: number): void {
    const earlier = this.#unfinished[task];
    if (earlier === undefined) {
      this.#unfinished[task] = { since: now(), read: allowance, timedFrom: now(), until: 0 };
      return;
    }
    earlier.read += allowance;
    earlier.timedFrom = undefined;
    earlier.until = earlier.since + waitBeforeReadingMs(earlier.read);
  }
}
