import type { Manifest } from '../manifest.js';
import { now, Word } from '../shared/board.js';
import { Field } from '../shared/slots.js';
import { Pace } from './pace.js';
import type { Pool } from './pool.js';
import type { Predictions } from './predictions.js';

/** More calls than this in a stretch that the scout passed over deserve an epoch of their own. */
const LONGEST_GAP = 8;
/** A guarded call must take this much longer than the others before the scout waits for its condition. */
const SHORTEST_WAITED_MS = 2;

/** Decides when an epoch is not worth going on with, and which resume points then back off. */
export class Policy {
  readonly pace: Pace;
  /** The resume point that the program has passed last. */
  point = 0;
  readonly #manifest: Manifest;
  readonly #inlines: boolean;
  readonly #endEpoch: () => void;
  #callsInGap = 0;
  #gapCall: { task: number; since: number } | undefined;
  /** For each resume point, whether its tasks were all small when the present back-off began. */
  #backingOff: boolean[] = [];

  constructor(manifest: Manifest, inlines: boolean, choosesHosts: boolean, endEpoch: () => void) {
    // However small, a task that chooses its host must not run here.
    this.pace = new Pace(
      manifest.tasks.map(({ costMs = 0, requires }) => (choosesHosts && requires ? Infinity : costMs)),
    );
    this.#manifest = manifest;
    this.#inlines = inlines;
    this.#endEpoch = endEpoch;
  }

  backsOff(point: number, pool: Pool | undefined): boolean {
    return this.#backingOff[point] && pool!.board.load(Word.BackOff) > 0;
  }

  /** A call that the scout passed over is about to run in place. Gives false if there have been too many. */
  admitGapCall(task: number): boolean {
    if (++this.#callsInGap > LONGEST_GAP) return false;
    this.#gapCall = { task, since: now() };
    return true;
  }

  leaveGap(): void {
    this.#callsInGap = 0;
    this.#gapCall = undefined;
  }

  /** If that call took longer than those that the scout issues, the scout should wait for its condition instead. */
  judgeGapCall(epoch: Predictions, { board }: Pool): void {
    if (this.#gapCall === undefined) return;
    const { task, since } = this.#gapCall;
    const tookMs = now() - since;
    this.#gapCall = undefined;
    const next = epoch.peek();
    if (!epoch.hasNext() || board.isWorthWaitingFor(task)) return;
    const nextMs = next === undefined ? 0 : this.pace.workMs(board.slots.get(next, Field.Task));
    if (tookMs < SHORTEST_WAITED_MS + nextMs) return;
    board.setWorthWaitingFor(task);
    this.#endEpoch();
  }

  /** The scout has taken too long to reach this statement, so its tasks have gained nothing. */
  judgeStall(point: number, lostMs: number, pool: Pool): void {
    const { tasks } = this.#manifest.points[point];
    for (const task of tasks) this.pace.record(task, 0, lostMs / tasks.length, 0);
    if (tasks.length > 0) this.cutLosses(tasks[0], pool);
  }

  /** Waiting for the scout pays only for as long as the next call would take in place. */
  stridePatience(): number {
    const { tasks } = this.#manifest.points[this.point];
    const { pace } = this;
    if (!this.#inlines || tasks.length === 0) return Infinity;
    return Math.max(...tasks.map((task) => Math.max(pace.workMs(task), pace.statedMs(task))));
  }

  /** An epoch that came to an end in this way after many calls has only met one long loop, and another can follow. */
  judgeOutrun(epoch: Predictions, pool: Pool): void {
    const backOffMs = this.pace.backOffAfterOutrun(epoch.takeStarvedMs() + epoch.handOverMs, epoch.taken > 1);
    const { tasks } = this.#manifest.points[this.point];
    if (backOffMs > 0)
      this.#backOff(backOffMs, (task) => tasks.includes(task) || this.pace.isSmall(task), pool);
  }

  cutLosses(task: number, pool: Pool): void {
    const { board } = pool;
    const { pace } = this;
    if (board.get(Word.Drained) === board.get(Word.Started)) return;
    const isChain = board.load(Word.ChainEnd) > board.load(Word.Retired);
    if (!pace.isLosing(task, isChain) || !this.#inlines) return;
    if (!pool.running().every((call) => pace.isSmall(board.slots.get(call, Field.Task), isChain))) return;
    // Elsewhere in the program, calls of the chain's tasks may well overlap.
    const runsInPlace = (id: number, point: number): boolean =>
      pace.isSmall(id, isChain && point === this.point);
    this.#backOff(pace.takeBackOff(task, isChain), runsInPlace, pool);
    this.#endEpoch();
  }

  #backOff(ms: number, runsInPlace: (task: number, point: number) => boolean, { board }: Pool): void {
    this.#backingOff = this.#manifest.points.map(({ tasks }, point) =>
      tasks.every((task) => runsInPlace(task, point)),
    );
    board.set(Word.BackOff, ms);
    board.wake(Word.CoordinatorFutex);
  }
}
