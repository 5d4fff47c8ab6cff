import type { Opening } from '../effects/io/awaits.js';
import { CallState, Field, Payload } from '../shared/slots.js';
import type { Pool } from './pool.js';

/** A later call may be one that the program never makes, and that never ends. */
const LEAST_PATIENCE_MS = 2000;
const PATIENCE_FACTOR = 20;

/** Looks ahead at the other calls of a `Promise.all`. One that runs in place may change a package under the earlier ones. */
export class Siblings {
  /** The calls below this number have been looked at, and `#allEnd` is what was found. */
  #end = 0;
  #allEnd = true;
  #pool: Pool | undefined;

  /** Whether those after `call` have all ended on workers without I/O. The program would wait for each of them anyway. */
  endOnWorkers(pool: Pool, call: number): boolean {
    if (pool === this.#pool && call < this.#end) return this.#allEnd;
    const { board } = pool;
    const { slots, setup } = board;
    const patienceMs = Math.max(LEAST_PATIENCE_MS, PATIENCE_FACTOR * slots.tookMs(call));
    const scoutRests = (): boolean =>
      board.scout.ended.get() >= board.scout.started.get() ||
      board.scout.awaits.get() > board.program.retired.get();
    this.#pool = pool;
    for (this.#end = call + 1; ; this.#end++) {
      const next = this.#end;
      const isIssued = (): boolean => board.scout.issued.get() > next;
      if (!pool.waitUntil(() => isIssued() || scoutRests(), patienceMs, next)) return (this.#allEnd = false);
      if (!isIssued() || setup.manifest.tasks[slots.get(next, Field.Task)].awaited !== 'together')
        return (this.#allEnd = true);
      pool.waitUntil(() => slots.state(next) >= CallState.Suspended, patienceMs, next);
      const hasEnded = [CallState.Returned, CallState.Threw].includes(slots.state(next));
      const opening = hasEnded ? slots.readData<Opening>(next, Payload.EarlyOutput) : undefined;
      if (!hasEnded || (opening && (opening.obstacle !== undefined || opening.rounds === undefined)))
        return (this.#allEnd = false);
    }
  }
}
