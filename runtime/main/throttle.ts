import type { Manifest } from '../manifest.js';
import { now } from '../shared/clock.js';
import { Field } from '../shared/slots.js';
import { FRAME_PATIENCE_MS, LONG_CALL_MS, Policy, restAfterFailuresMs } from '../shared/policy/index.js';
import { StrideChoice, STRIDES_PER_WORKER } from '../shared/policy/strides.js';
import type { Strides } from '../shared/strides.js';
import type { Pool } from './pool.js';
import type { Predictions } from './predictions.js';
import type { ActualCall } from './program.js';

type BackOffCause = 'small' | 'smallLinks' | 'outrun' | 'unforeseen';

/** Tells the policy what the clock and the other threads show, and ends epochs and backs off as it decides. */
export class Throttle {
  readonly policy: Policy;
  /** The resume point that the program has passed last. */
  point = 0;
  readonly #manifest: Manifest;
  readonly #inlines: boolean;
  readonly #endEpoch: () => void;
  #gapCall: { task: number; since: number } | undefined;
  /** For each resume point, whether its tasks were all small when the present back-off began. */
  #backingOff: boolean[] = [];
  /** What was left of it at the latest of those points. */
  #leftMs = 0;
  #cause: BackOffCause = 'small';
  #isBackingOff = false;
  readonly #strides: Strides;
  readonly #strideChoices: StrideChoice[] = [];
  /** The calls that have gone to workers in vain since one last retired. */
  #failures: { readonly since: number; readonly tasks: Set<number>; count: number } | undefined;

  constructor(
    manifest: Manifest,
    strides: Strides,
    inlines: boolean,
    choosesHosts: boolean,
    endEpoch: () => void,
  ) {
    // However small, a task that chooses its host must not run here.
    this.policy = new Policy(
      manifest.tasks.map(({ costMs = 0, requires }) => (choosesHosts && requires ? Infinity : costMs)),
    );
    this.#manifest = manifest;
    this.#strides = strides;
    this.#inlines = inlines;
    this.#endEpoch = endEpoch;
  }

  /** Undefined unless the latest resume point was passed over. */
  get whyBackingOff(): BackOffCause | undefined {
    return this.#isBackingOff ? this.#cause : undefined;
  }

  backsOff(point: number, pool: Pool | undefined): boolean {
    return (this.#isBackingOff = this.#backsOff(point, pool));
  }

  #backsOff(point: number, pool: Pool | undefined): boolean {
    if (!this.#backingOff[point]) return false;
    const leftMs = pool!.board.signals.backOff.load();
    if (leftMs === this.#leftMs) return leftMs > 0;
    const roundMs = this.#leftMs - leftMs;
    if (this.#cause === 'small' && this.policy.endsBackOff(roundMs)) {
      pool!.board.signals.backOff.set(0);
      if (roundMs >= FRAME_PATIENCE_MS) pool!.board.program.longRounds.add(1);
    }
    return (this.#leftMs = pool!.board.signals.backOff.get()) > 0;
  }

  /** A call that the scout passed over is about to run in place. Gives false if there have been too many. */
  admitGapCall(task: number): boolean {
    if (!this.policy.admitGapCall()) return false;
    this.#gapCall = { task, since: now() };
    return true;
  }

  leaveGap(): void {
    this.policy.leaveGap();
    this.#gapCall = undefined;
  }

  /** If that call took longer than those that the scout issues, the scout should wait for its condition instead. */
  judgeGapCall(epoch: Predictions, { board }: Pool): void {
    if (this.#gapCall === undefined) return;
    const { task, since } = this.#gapCall;
    const tookMs = now() - since;
    this.#gapCall = undefined;
    const next = epoch.peek();
    if (!epoch.hasNext() || board.program.worthWaitingFor[task] === 1) return;
    if (!this.policy.isWorthWaitingFor(tookMs, next === undefined ? next : board.slots.get(next, Field.Task)))
      return;
    board.program.worthWaitingFor[task] = 1;
    this.#endEpoch();
  }

  /** The scout has taken too long to reach this statement, so its tasks have gained nothing. */
  judgeStall(point: number, lostMs: number, pool: Pool): void {
    const { tasks } = this.#manifest.points[point];
    for (const task of tasks) this.policy.record(task, 0, lostMs / tasks.length, 0);
    if (tasks.length > 0) this.cutLosses(tasks[0], pool);
  }

  /** For how long to wait while the scout is in a long loop. */
  loopPatience(): number {
    return this.#inlines ? this.policy.patienceFor(this.#manifest.points[this.point].tasks) : Infinity;
  }

  /** An epoch that came to an end in this way after many calls has only met one long loop, and another can follow. */
  judgeOutrun(epoch: Predictions, pool: Pool): void {
    const backOffMs = this.policy.backOffAfterOutrun(
      epoch.takeStarvedMs() + epoch.handOverMs,
      epoch.taken > 1,
    );
    const { tasks } = this.#manifest.points[this.point];
    if (backOffMs > 0)
      this.#backOff(backOffMs, 'outrun', (task) => tasks.includes(task) || this.policy.isSmall(task), pool);
  }

  /** A call or a frame of the task has retired. Short calls of a counting loop get more rounds each. */
  judgeSuccess({ id, task, args }: ActualCall, workMs: number, busyMs: number, { board }: Pool): void {
    this.#failures = undefined;
    const { stride } = task;
    // A checkpoint knows a call by its inputs, which must then be the same in each run.
    if (stride === undefined || board.setup.keepsOutcomes) return;
    const choice = (this.#strideChoices[stride] ??= new StrideChoice());
    const [, , rounds] = args as number[];
    if (!choice.record(rounds, workMs, busyMs)) return;
    const { lengths } = this.#strides;
    lengths.byLoop[stride] = choice.length;
    lengths.fewestCalls = STRIDES_PER_WORKER * Math.max(1, board.hosts.capacity.load());
    this.policy.forget(id);
    this.#endEpoch();
  }

  /** A call of the task runs in place after all. While its like do, the workers only take the program's cores. */
  judgeFailure(task: number, pool: Pool): void {
    const failures = (this.#failures ??= { since: now(), tasks: new Set(), count: 0 });
    failures.tasks.add(task);
    const restMs = this.#inlines ? restAfterFailuresMs(++failures.count, now() - failures.since) : 0;
    const hasFailed = (id: number): boolean => failures.tasks.has(id);
    if (restMs === 0 || !this.#manifest.points[this.point]?.tasks.every(hasFailed)) return;
    failures.count = 0;
    this.#backOff(restMs, 'unforeseen', hasFailed, pool);
    this.#endEpoch();
  }

  cutLosses(task: number, pool: Pool): void {
    const { board } = pool;
    const { policy } = this;
    if (board.program.drained.get() === board.scout.started.get()) return;
    const isChain = board.scout.chainEnd.load() > board.program.retired.load();
    if (!policy.isLosing(task, isChain) || !this.#inlines) return;
    if (!pool.running().every((call) => policy.isSmall(board.slots.get(call, Field.Task), isChain))) return;
    // A few calls of a small task may be long, unless it is their results that take the time.
    const isLong = (call: number): boolean =>
      board.slots.started(call) > 0 && now() - board.slots.started(call) > LONG_CALL_MS;
    if (!isChain && !policy.wasCostly && pool.running().some(isLong)) return;
    // Elsewhere in the program, calls of the chain's tasks may well overlap.
    const runsInPlace = (id: number, point: number): boolean =>
      policy.isSmall(id, isChain && point === this.point);
    this.#backOff(policy.takeBackOff(task, isChain), isChain ? 'smallLinks' : 'small', runsInPlace, pool);
    this.#endEpoch();
  }

  #backOff(
    ms: number,
    cause: BackOffCause,
    runsInPlace: (task: number, point: number) => boolean,
    { board }: Pool,
  ): void {
    this.#backingOff = this.#manifest.points.map(({ tasks }, point) =>
      tasks.every((task) => runsInPlace(task, point)),
    );
    this.#leftMs = ms;
    this.#cause = cause;
    this.#isBackingOff = this.#backingOff[this.point];
    board.signals.backOff.set(ms);
    board.futexes.coordinator.wake();
  }
}
