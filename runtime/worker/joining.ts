import { setTimeout as sleep } from 'node:timers/promises';
import type { Board } from '../shared/board.js';
import { now } from '../shared/clock.js';
import { ASSUMED_LOAD_MS, needsFrames, paysToJoin, SOLO_POLL_MS } from '../shared/policy/joining.js';
import { Phase } from '../shared/sharing.js';

const SHORTEST_NOTED_MS = 0.001;

interface SoloSample {
  /** The time that the program has spent among its calls. */
  readonly ms: number;
  readonly calls: number;
}

function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/** Whether the main thread cannot take a share of these calls, once workers have joined. */
export function needsAllWorkers({ sharing }: Board): boolean {
  return sharing.needsResults.get() === 1 || needsFrames(sharing.roundMs);
}

/** On the coordinator: follows a main thread that runs every call itself, and decides when workers join it. */
export class Joining {
  readonly #board: Board;
  readonly #samples: SoloSample[] = [{ ms: 0, calls: 0 }];
  readonly #hasPackages: boolean;
  #polled: number;
  /** What the process has used beyond one core since the scout started. */
  #backgroundMs = 0;
  #cpuMs = cpuMs();

  constructor(board: Board, since: number) {
    this.#board = board;
    this.#hasPackages = board.setup.manifest.tasks.some(({ packages }) => packages);
    this.#polled = since;
  }

  /** Until it is worth learning how heavy the packages are, by loading them on a worker. */
  async awaitWork(): Promise<void> {
    const loadMs = this.#hasPackages ? ASSUMED_LOAD_MS : 0;
    while (!this.#pays(loadMs)) await sleep(SOLO_POLL_MS);
  }

  /** Comes once the workers have been started. */
  async join(): Promise<void> {
    const { workers, sharing, futexes } = this.#board;
    for (let loadMs = 0; !this.#pays(loadMs) || loadMs === 0; loadMs = workers[0].loadMs.get())
      await sleep(SOLO_POLL_MS);
    sharing.phase.set(needsAllWorkers(this.#board) ? Phase.Delegated : Phase.Shared);
    futexes.workers.wake();
    futexes.coordinator.wake();
  }

  #pays(loadMs: number): boolean {
    const { scout, sharing, program, setup } = this.#board;
    const [passedMs, usedMs] = [now() - this.#polled, cpuMs() - this.#cpuMs];
    this.#polled += passedMs;
    this.#cpuMs += usedMs;
    const isAhead = program.requested.get() > program.cancelled.get();
    if (sharing.isAmongCalls.exchange(1, 0) === 0 && !isAhead) return false;
    if (scout.started.get() > 0) this.#backgroundMs += usedMs - passedMs;
    const latest = { ms: this.#samples.at(-1)!.ms + passedMs, calls: sharing.soloCalls.get() };
    this.#samples.push(latest);
    while (this.#samples[1].ms <= latest.ms / 2) this.#samples.shift();
    const [half] = this.#samples;
    const callMs = (latest.ms - half.ms) / Math.max(1, latest.calls - half.calls);
    const callsLeft = isAhead ? scout.issued.get() - sharing.reached.get() : -1;
    sharing.noteRound(Math.max(callMs, SHORTEST_NOTED_MS));
    return paysToJoin({
      elapsedMs: latest.ms,
      callMs,
      statedMs: Math.max(...setup.manifest.tasks.map(({ costMs = 0 }) => costMs)),
      callsLeft,
      // A program that has needed a second epoch may need any number.
      seesEnd: callsLeft >= 0 && scout.ended.get() === 1 && program.requested.get() === 1,
      loadMs,
      // Without packages it is mostly the scout's.
      backgroundMs: this.#hasPackages ? this.#backgroundMs : 0,
      spareCores: setup.workers - 1,
    });
  }
}
