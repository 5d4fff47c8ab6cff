import type { Pool } from '../../../main/pool.js';
import { now } from '../../../shared/clock.js';
import type { Ring } from './ring.js';

const SHORTEST_STRETCH_MS = 0.05;
const MOST_SHORT_STRETCHES = 50_000;

/** Records the time that the main program spends between calls, in its own code or waiting. */
export class Stretches {
  /** The statement that the program is at. */
  mark: number | undefined;
  /** The program's state is being sent to a new pool, which is no work of the program's. */
  isHandingOver = false;
  /** When the present stretch began, and how long the main program had slept by then. */
  since = now();
  #sleptMs = 0;
  #pool: Pool | undefined;
  #count = 0;
  readonly #ring: Ring;
  readonly #isInCall: () => boolean;

  /** While an async call is under way, the time is that call's. `isInCall` tells. */
  constructor(ring: Ring, isInCall: () => boolean) {
    this.#ring = ring;
    this.#isInCall = isInCall;
  }

  poolStarted(pool: Pool): void {
    this.#pool = pool;
    this.#sleptMs = 0;
  }

  begin(time: number): void {
    this.since = time;
    this.#sleptMs = this.#pool?.sleptMs ?? 0;
  }

  end(end: number): void {
    const start = this.since;
    const shortest = this.#count < MOST_SHORT_STRETCHES ? SHORTEST_STRETCH_MS : 100 * SHORTEST_STRETCH_MS;
    if (end - start >= shortest && !this.#isInCall()) {
      const hasSlept = (this.#pool?.sleptMs ?? 0) - this.#sleptMs > (end - start) / 2;
      const kind = hasSlept || this.isHandingOver ? 'scout' : 'program';
      this.#count++;
      this.#ring.write({ type: 'stretch', stretch: { kind, mark: this.mark, start, end } });
    }
    this.isHandingOver = false;
    this.begin(end);
  }
}
