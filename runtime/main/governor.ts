import type { Manifest } from '../manifest.js';
import { now, Word } from '../shared/board.js';
import { Field } from '../shared/slots.js';
import { Pace } from './pace.js';
import type { Pool } from './pool.js';
import type { Predictions } from './predictions.js';

/** More calls than this in a stretch that the scout passed over deserve a flight of their own. */
const LONGEST_GAP = 8;
/** A guarded call must take this much longer than the others before the scout waits for its condition. */
const SHORTEST_WAITED_MS = 2;

/** Decides when a flight is not worth going on with, and which launch points then rest. */
export class Governor {
  readonly pace: Pace;
  /** The launch point that the program has passed last. */
  point = 0;
  readonly #manifest: Manifest;
  readonly #inlines: boolean;
  readonly #endFlight: () => void;
  #callsInGap = 0;
  #gapCall: { task: number; since: number } | undefined;
  /** For each launch point, whether its tasks were all small when the present rest began. */
  #resting: boolean[] = [];

  constructor(manifest: Manifest, inlines: boolean, hasCluster: boolean, endFlight: () => void) {
    // However small, a task that chooses its host must not run here.
    this.pace = new Pace(
      manifest.tasks.map(({ costMs = 0, requires }) => (hasCluster && requires ? Infinity : costMs)),
    );
    this.#manifest = manifest;
    this.#inlines = inlines;
    this.#endFlight = endFlight;
  }

  rests(point: number, pool: Pool | undefined): boolean {
    return this.#resting[point] && pool!.board.glance(Word.Rest) > 0;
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
  judgeGapCall(flight: Predictions, { board }: Pool): void {
    if (this.#gapCall === undefined) return;
    const { task, since } = this.#gapCall;
    const tookMs = now() - since;
    this.#gapCall = undefined;
    const next = flight.peek();
    if (!flight.hasNext() || board.isWorthWaitingFor(task)) return;
    const nextMs = next === undefined ? 0 : this.pace.workMs(board.slots.get(next, Field.Task));
    if (tookMs < SHORTEST_WAITED_MS + nextMs) return;
    board.setWorthWaitingFor(task);
    this.#endFlight();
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

  /** A flight that came to an end in this way after many calls has only met one long loop, and another can follow. */
  judgeOutrun(flight: Predictions, pool: Pool): void {
    const restMs = this.pace.restAfterOutrun(flight.takeStarvedMs() + flight.launchMs, flight.taken > 1);
    const { tasks } = this.#manifest.points[this.point];
    if (restMs > 0) this.#rest(restMs, (task) => tasks.includes(task) || this.pace.isSmall(task), pool);
  }

  cutLosses(task: number, pool: Pool): void {
    const { board } = pool;
    const { pace } = this;
    if (board.get(Word.Drained) === board.get(Word.Started)) return;
    const isChain = board.glance(Word.ChainEnd) > board.glance(Word.Retired);
    if (!pace.isLosing(task, isChain) || !this.#inlines) return;
    if (!pool.running().every((call) => pace.isSmall(board.slots.get(call, Field.Task), isChain))) return;
    // Elsewhere in the program, calls of the chain's tasks may well overlap.
    const runsInPlace = (id: number, point: number): boolean =>
      pace.isSmall(id, isChain && point === this.point);
    this.#rest(pace.takeRest(task, isChain), runsInPlace, pool);
    // The calls that have been issued may have had their outside effects, and must not be made again.
    if (this.#manifest.tasks.some(({ unordered }) => unordered))
      board.set(Word.Drained, board.get(Word.Started));
    else this.#endFlight();
  }

  #rest(ms: number, runsInPlace: (task: number, point: number) => boolean, { board }: Pool): void {
    this.#resting = this.#manifest.points.map(({ tasks }, point) =>
      tasks.every((task) => runsInPlace(task, point)),
    );
    board.set(Word.Rest, ms);
    board.ring(Word.CoordinatorBell);
  }
}
