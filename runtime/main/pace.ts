/** Waking costs as much as a short call, so the main program sleeps for up to this long and retires several. */
export const NAP_MS = 10;
/** The loss that ends an epoch, and the most that earlier gains can offset. */
const DEBT_LIMIT_MS = 12;
const CREDIT_LIMIT_MS = 60;
/** A large input or a slow scout can lose this much in a single call. */
const HEAVY_DEBT_MS = 100;
/** Backing off this many times as long as was lost keeps the loss to a few percent. */
const BACK_OFF_FACTOR = 25;
const LONGEST_BACK_OFF_MS = 5000;
/** A longer wait for a call is for the workers' other calls, and no cost of this one. */
const LONGEST_TRIP_MS = 0.3;
const SMALL_TASK_MS = 1;
/** Each link of a chain wakes three threads in turn, which shows in tasks up to this long. */
const SMALL_LINK_MS = 10;
/** Small calls between large ones are no reason to call the scout back. */
const FEWEST_SMALL_CALLS = 16;
/** What a member of a frame costs the three threads together. A clock to time that would cost as much again. */
const MEMBER_MS = 0.0007;
/** No warming up would make so short a task pay. */
const HOPELESS_TASK_MS = 2 * MEMBER_MS;
/** Nor would it help a chain, so that starts as if it had lost this often already. */
const CHAIN_LOSSES = 4;
const SMOOTHING = 0.125;

/** Compares what the main program pays for calls with what running them in place would have cost. */
export class Pace {
  readonly #statedMs: readonly number[];
  readonly #workMs: number[];
  readonly #gainMs: number[];
  #debtMs = 0;
  #nappedMs = 0;
  #losses = 0;
  #smallInARow = 0;
  #outruns = 0;

  /** `statedMs` is what each task's `@cost` says that any of its calls may take. */
  constructor(statedMs: readonly number[]) {
    this.#statedMs = statedMs;
    this.#workMs = statedMs.map(() => Infinity);
    this.#gainMs = statedMs.map(() => Infinity);
  }

  /** `task` is that of the latest call. */
  isLosing(task: number, isChain: boolean): boolean {
    if (this.#debtMs <= DEBT_LIMIT_MS) return false;
    if (isChain && !this.isSmall(task) && this.isSmall(task, true)) return true;
    return this.#smallInARow >= (this.#debtMs > HEAVY_DEBT_MS ? 1 : FEWEST_SMALL_CALLS);
  }

  /** The recent duration of the task on a worker. It is infinite until it is known. */
  workMs(task: number): number {
    return this.#workMs[task];
  }

  statedMs(task: number): number {
    return this.#statedMs[task];
  }

  /** Whether little is lost by running the task in place. */
  isSmall(task: number, isChain = false): boolean {
    return Math.max(this.#gainMs[task], this.#statedMs[task]) < (isChain ? SMALL_LINK_MS : SMALL_TASK_MS);
  }

  /** `workMs` is 0 for a call that ran in place after all. */
  record(task: number, workMs: number, busyMs: number, sleptMs: number): void {
    this.#workMs[task] = smooth(this.#workMs[task], workMs);
    this.#gainMs[task] = smooth(this.#gainMs[task], workMs - busyMs);
    this.#smallInARow = this.isSmall(task) ? this.#smallInARow + 1 : 0;
    this.#settle(workMs, busyMs, sleptMs);
  }

  /** For a frame that starts with `task`. `callMs` is 0 if its members run in place after all. */
  recordFrame(task: number, size: number, callMs: number, sleptMs: number): void {
    this.#workMs[task] = this.#gainMs[task] = smooth(this.#workMs[task], callMs);
    this.#smallInARow += size;
    this.#settle(size * callMs, size * MEMBER_MS, sleptMs);
  }

  #settle(workMs: number, busyMs: number, sleptMs: number): void {
    // One nap is for several calls, so what this one cannot account for is left to the next. A far longer wait
    // was for something else, such as the start of the workers.
    const waitedMs = sleptMs > 0 ? sleptMs : this.#nappedMs;
    const ownMs = Math.min(waitedMs, workMs + LONGEST_TRIP_MS);
    this.#nappedMs = waitedMs > 2 * NAP_MS ? 0 : Math.min(waitedMs - ownMs, NAP_MS);
    this.spend(busyMs + ownMs - workMs);
  }

  spend(ms: number): void {
    this.#debtMs += ms;
    if (this.#debtMs > -CREDIT_LIMIT_MS) return;
    this.#debtMs = -CREDIT_LIMIT_MS;
    this.#losses = 0;
  }

  /** The time for which calls should run in place, now that the scout has fallen behind the main program. */
  backOffAfterOutrun(lostMs: number, hadOverlap: boolean): number {
    this.#outruns = hadOverlap ? 0 : this.#outruns + 1;
    // A long task gets a second chance, since its back-off would be long too.
    if (this.#outruns < (lostMs > DEBT_LIMIT_MS ? 2 : 1)) return 0;
    const fair = Math.max(lostMs, DEBT_LIMIT_MS) * BACK_OFF_FACTOR;
    return Math.ceil(Math.min(fair * this.#outruns, Math.max(fair, LONGEST_BACK_OFF_MS)));
  }

  /** Writes the debt off, and gives the time for which small tasks should now run in place. */
  takeBackOff(task: number, isChain: boolean): number {
    if (isChain) this.#losses = Math.max(this.#losses, CHAIN_LOSSES);
    const fair = this.#debtMs * BACK_OFF_FACTOR;
    const growth = this.#workMs[task] < HOPELESS_TASK_MS ? Infinity : 2 ** Math.min(this.#losses++ - 2, 8);
    this.#debtMs = 0;
    return Math.ceil(Math.min(fair * growth, Math.max(fair, LONGEST_BACK_OFF_MS)));
  }
}

/** A rise counts at once: running a long task in place is the dearer mistake. */
function smooth(mean: number, latest: number): number {
  return latest > mean || mean === Infinity ? latest : mean + SMOOTHING * (latest - mean);
}
