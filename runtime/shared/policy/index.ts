// When running ahead pays, with the constants that the three roles go by. No result depends on any of it.
// It reads no clock and no shared memory, so a test can drive it.

// Starting and ending the threads.

/** The scout started with this thread, so it should be about this far behind at most. */
export const SECOND_CALL_PATIENCE_MS = 25;
/** A pool that has not answered by then could not be started. */
export const START_PATIENCE_MS = 30_000;
/** A scout that takes longer to come back is in a long or endless computation. */
export const RECALL_PATIENCE_MS = 250;
/** Past this, remote workers are left to find out that the run is over. */
export const PARTING_PATIENCE_MS = 2000;
/** Workers take longer than this to start. */
export const LONE_CALL_PATIENCE_MS = 20;

// How far the scout runs ahead.

/** A squashed call that ends by itself within this time saves its worker a restart. */
export const GRACE_MS = 30;
/** A new worker would load its packages, read them and warm them up, which takes some times as long as loading alone. */
const RESTART_FACTOR = 4;
const LONGEST_GRACE_MS = 1000;

export function graceMs(loadMs: number): number {
  return Math.min(Math.max(GRACE_MS, RESTART_FACTOR * loadMs), LONGEST_GRACE_MS);
}

export const SHORTEST_CHAIN = 16;
export const FIRST_DEPTH_PER_WORKER = 32;
/** Beyond this many bytes of inputs, results and versions, only enough calls to feed the workers are issued. */
export const WINDOW_BYTES = 512 << 20;
/** Blocks that are used again soon cost no page faults. */
export const TARGET_BYTES_PER_WORKER = 8 << 20;
/** Frames can hold so many calls that their number alone is no bound. */
export const MEMBERS_PER_WORKER = 16_384;
export const FED_PER_WORKER = 2;
/** Past this, workers start only the call that the main program is waiting for, or its results would pile up. */
export const CROWDED_BYTES = 1 << 30;

// Which calls share a frame.

/** Long enough that the trip does not count, and short enough that the workers end together. */
export const FRAME_MS = 2;
/** Once a run of calls has lasted, a frame may take this share of each worker's time so far, up to a limit. */
export const FRAME_SHARE = 1 / 32;
export const LONGEST_FRAME_MS = 8;
/** A trip to another host costs a few messages. */
export const REMOTE_FRAME_MS = 10;
/** Each worker should have a frame to run and another on its way. */
export const FRAMES_PER_WORKER = 2;
/** The scout waits for a frame that changes what a later call reads, which only so short a task makes up for. */
export const LONGEST_WRITER_MS = 0.2;
export const LONGEST_STRING = 1024;
export const LONGEST_OUTCOME = 1024;
/** A call that may use files or packages costs more alone, so its frames are longer, and each member may carry more. */
export const WITH_STATE = {
  frameMs: 8,
  longestCallMs: 2,
  members: 32,
  longestString: 16 << 10,
  longestOutcome: 32 << 10,
  fileBytes: 64 << 10,
};
/** How many calls in a row must just return before a task's calls are framed. Each failure multiplies it. */
export const FIRST_PROBATION = 8;
export const PROBATION_GROWTH = 8;
export const LONGEST_PROBATION = 1 << 15;
/** A frame that was squashed after running this much longer than expected held a call that was not small. */
export const OVERRUN_MS = 20;
/** Such a frame costs as much as this many small calls do when they travel alone. */
export const OVERRUN_PROBATION = 2048;
export const CALL_TIME_SMOOTHING = 0.25;
/** A frame that runs for longer holds a call that is not small, and may be one that the program never makes. */
export const FRAME_PATIENCE_MS = 100;
/** Both limits are this many times as long on another host, whose frames are longer and whose reports may be late. */
export const REMOTE_PATIENCE_FACTOR = 20;

// Which calls are split into the calls that they make.

/** Recursive calls differ in length, so each worker needs several. The main program runs one body for each. */
export const PIECES_PER_WORKER = 4;
/** Each split copies the inputs again, so large ones get fewer. */
export const HEAVY_PIECES_PER_WORKER = 2;
export const HEAVY_INPUT_BYTES = 1 << 16;
/** The size of smaller inputs says nothing of a call's length. */
export const LIGHT_INPUT_BYTES = 1 << 10;
/** It ends a recursion that goes deeper and no wider. */
export const MOST_LONE_INNER_CALLS = 8;
/** A running call loses its work and its thread, so it must have run this long, and this many times the usual. */
export const SHORTEST_SPLIT_MS = 40;
export const OUTLIER_FACTOR = 2;
export const SPLIT_POLL_MS = 10;
/** The workers are idle while the scout splits, so after this long one piece for each must do. */
export const SPLITTING_PATIENCE_MS = 100;
/** A shorter call gains nothing by it. */
export const SMALLEST_SPLIT_MS = 4;

// The order in which workers take calls.

export const LONG_CALL_MS = 20;
export const SHORT_CALL_MS = 4;
export const CALLS_REMEMBERED = 64;
export const YIELD_MS = 1;

// How long the main program waits.

/** The scout repeats part of the main program's work, so it should never be much behind. */
export const SCOUT_PATIENCE_MS = 1000;
export const LEAD_PATIENCE_MS = 20;
/** A scout that holds a frame back for longer is busy with something that the main program must do too. */
export const FILLING_PATIENCE_MS = 20;
export const WAKING_PATIENCE_MS = 200;
/** How far out of order the main program's calls may come, as between concurrent chains of `await`s. */
export const REORDER_DISTANCE = 64;
export const TURN_PATIENCE_MS = 5000;
/** How often the output of the awaited call is looked for. */
export const OUTPUT_POLL_MS = 50;
/** A call that takes this much longer than the others may be in a loop that only stale inputs have led it into. */
export const OVERDUE_FACTOR = 8;
export const LEAST_OVERDUE_MS = 2000;

// What running ahead costs.

/** What a wrong prediction is reckoned to cost: workers that must be stopped and started again. */
export const MISPREDICTION_MS = 5;
/** What it costs to match a call and to settle it in a turn of its own. */
export const TURN_MS = 0.05;
/** Waking costs as much as a short call, so the main program sleeps for up to this long and retires several. */
export const NAP_MS = 10;
/** The loss that ends an epoch, and the most that earlier gains can offset. */
const DEBT_LIMIT_MS = 12;
const CREDIT_LIMIT_MS = 60;
/** A large input or a slow scout can lose this much in a single call. */
const HEAVY_DEBT_MS = 100;
const COSTLY_FACTOR = 4;
/** Backing off this many times as long as was lost keeps the loss to a few percent. */
const BACK_OFF_FACTOR = 25;
const LONGEST_BACK_OFF_MS = 5000;
/** The coordinator counts a back-off down in such steps, which is how the main program notices a long round. */
export const BACK_OFF_STEP_MS = 10;
/** A round of this length ends a back-off. It doubles each time, until running ahead has paid again. */
const FIRST_LONG_ROUND_MS = 30;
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
export const SMOOTHING = 0.125;
/** A round of a loop seldom makes more calls. */
export const CALLS_PER_ROUND = 4;
/** More calls than this in a stretch that the scout passed over deserve an epoch of their own. */
const LONGEST_GAP = 8;
/** A guarded call must take this much longer than the others before the scout waits for its condition. */
const SHORTEST_WAITED_MS = 2;

/** After this many calls in a row have gone to workers in vain, their tasks rest for a multiple of the time so far. */
const MOST_FAILURES = 5;
const FAILURE_FACTOR = 3;
/** A shorter run of failures has cost too little to matter. */
const SHORTEST_FAILING_MS = 250;
/** A long round that ends a back-off lets the next try lose this share of its time. */
const LONG_ROUND_SHARE = 0.25;

/** A worker and the main thread each check a call's packages. */
export const checksCostMore = (checkMs: number, workMs: number): boolean => 2 * checkMs > workMs;
/** The first few checks are far slower than the rest. */
export const FEWEST_TIMED_CHECKS = 8;

/** Compares what the main program pays for calls with what running them in place would have cost. */
export class Policy {
  /** The time that all retired calls have taken on workers. */
  workedMs = 0;
  /** The latest call took the main program far longer to retire than its worker to make, as with a huge result. */
  wasCostly = false;
  readonly #statedMs: readonly number[];
  readonly #workMs: number[];
  readonly #gainMs: number[];
  /** The tasks of the latest few calls. */
  readonly #latestTasks: number[] = [];
  #calls = 0;
  #debtMs = 0;
  #nappedMs = 0;
  #losses = 0;
  #longRoundMs = FIRST_LONG_ROUND_MS;
  #smallInARow = 0;
  #outruns = 0;
  #callsInGap = 0;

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

  /**
   * The time that a call of the task puts at stake if it runs in place. It may hold up the longer calls between which
   * it comes, as where it adds their results to a total.
   */
  stakeMs(task: number, callMs: number): number {
    let longest = callMs;
    for (const other of this.#latestTasks)
      if (other !== task) longest = Math.max(longest, this.#workMs[other]);
    return longest;
  }

  /** Waiting for the scout pays only for as long as a call of one of these tasks would take in place. */
  patienceFor(tasks: readonly number[]): number {
    return tasks.length === 0
      ? Infinity
      : Math.max(...tasks.flatMap((task) => [this.#workMs[task], this.#statedMs[task]]));
  }

  /** A call that the scout passed over is about to run in place. Gives false if there have been too many. */
  admitGapCall(): boolean {
    return ++this.#callsInGap <= LONGEST_GAP;
  }

  leaveGap(): void {
    this.#callsInGap = 0;
  }

  /** If such a call took longer than the next that the scout has issued, the scout should wait for its condition. */
  isWorthWaitingFor(tookMs: number, nextTask: number | undefined): boolean {
    return tookMs >= SHORTEST_WAITED_MS + (nextTask === undefined ? 0 : this.#workMs[nextTask]);
  }

  /** Whether little is lost by running the task in place. */
  isSmall(task: number, isChain = false): boolean {
    return Math.max(this.#gainMs[task], this.#statedMs[task]) < (isChain ? SMALL_LINK_MS : SMALL_TASK_MS);
  }

  /** `workMs` is 0 for a call that ran in place after all. */
  record(task: number, workMs: number, busyMs: number, sleptMs: number): void {
    this.#latestTasks[this.#calls++ % CALLS_PER_ROUND] = task;
    this.#workMs[task] = smooth(this.#workMs[task], workMs);
    this.#gainMs[task] = smooth(this.#gainMs[task], workMs - busyMs);
    this.#smallInARow = this.isSmall(task) ? this.#smallInARow + 1 : 0;
    this.#settle(workMs, busyMs, sleptMs);
    this.wasCostly = workMs > 0 && busyMs > Math.max(HEAVY_DEBT_MS, COSTLY_FACTOR * workMs);
    // A round that is shorter than this would only lose again.
    if (this.wasCostly) this.#longRoundMs = Math.max(this.#longRoundMs, busyMs);
  }

  /** For a frame that starts with `task`. `callMs` is 0 if its members run in place after all. */
  recordFrame(task: number, size: number, callMs: number, sleptMs: number): void {
    this.#latestTasks[this.#calls++ % CALLS_PER_ROUND] = task;
    this.#workMs[task] = this.#gainMs[task] = smooth(this.#workMs[task], callMs);
    this.#smallInARow += size;
    this.#settle(size * callMs, size * MEMBER_MS, sleptMs);
  }

  #settle(workMs: number, busyMs: number, sleptMs: number): void {
    this.workedMs += workMs;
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
    this.#longRoundMs = FIRST_LONG_ROUND_MS;
  }

  /** Whether a round that took this long in place shows that its calls are no longer small. */
  endsBackOff(roundMs: number): boolean {
    if (roundMs < this.#longRoundMs) return false;
    this.#longRoundMs *= 2;
    this.#smallInARow = 0;
    this.#debtMs -= LONG_ROUND_SHARE * roundMs;
    return true;
  }

  /** The calls of a task have another length from now on, so what they have lost says nothing of the next. */
  forget(task: number): void {
    this.#workMs[task] = this.#gainMs[task] = Infinity;
    this.#debtMs = Math.min(this.#debtMs, 0);
    this.#smallInARow = 0;
  }

  /** A frame has held a long call. Calls like that are worth the cost of sending the small ones between them alone. */
  noteOverrun(waitedMs: number): void {
    this.#debtMs = Math.min(this.#debtMs, -waitedMs);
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

/** The time for which tasks should run in place, once so many of their calls in a row have failed in `failingMs`. */
export function restAfterFailuresMs(count: number, failingMs: number): number {
  return count < MOST_FAILURES || failingMs < SHORTEST_FAILING_MS ? 0 : Math.ceil(FAILURE_FACTOR * failingMs);
}

/** A rise counts at once: running a long task in place is the dearer mistake. */
function smooth(mean: number, latest: number): number {
  return latest > mean || mean === Infinity ? latest : mean + SMOOTHING * (latest - mean);
}
