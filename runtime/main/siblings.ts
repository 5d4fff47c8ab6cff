import { areIndependent } from '../effects/files/independence.js';
import type { FileRecord } from '../effects/files/types.js';
import type { Opening } from '../effects/io/awaits.js';
import { now } from '../shared/clock.js';
import { CallState, Field, Payload, WriteBack } from '../shared/slots.js';
import { fileRetirement, type Pool } from './pool.js';

/** A later call may be one that the program never makes, and that never ends. */
const LEAST_PATIENCE_MS = 2000;
const PATIENCE_FACTOR = 20;
const DEEPENING_PATIENCE_MS = 200;
/** Checking the same calls' files again and again may take this long, and this share of the calls' own time. */
const FREE_RECHECKING_MS = 100;
const RECHECKING_SHARE = 0.25;

/**
 * Looks ahead at the other calls of a `Promise.all`. One that runs in place may change a package under the earlier ones.
 * A call that starts again for that would read its files late, so no other may change them in between.
 */
export class Siblings {
  /** The calls below this number have been looked at, and `#allEnd` is what was found. */
  #end = 0;
  #allEnd = true;
  #allowsFiles = false;
  #recheckingLeftMs = 0;
  #pool: Pool | undefined;

  /**
   * `call` starts a `Promise.all`. Its calls may have been looked at with those of an earlier one, and the program may
   * have changed their files since. They would then start again too late.
   */
  noteFirst(pool: Pool, call: number): void {
    if (pool !== this.#pool || call >= this.#end || !this.#allowsFiles) return;
    const start = now();
    this.#allEnd = this.#allowsFiles = this.#recheckingLeftMs > 0 && this.#haveOwnFiles(pool, call);
    this.#recheckingLeftMs -= now() - start;
  }

  /** Whether those after `call` have all ended on workers without I/O. The program would wait for each of them anyway. */
  endOnWorkers(pool: Pool, call: number, isFirst: boolean): boolean {
    if (pool === this.#pool && call < this.#end) return this.#allEnd;
    this.#pool = pool;
    this.#allowsFiles = false;
    const { slots } = pool.board;
    const patienceMs = Math.max(LEAST_PATIENCE_MS, PATIENCE_FACTOR * slots.tookMs(call));
    let usesFiles = slots.readData<Opening>(call, Payload.EarlyOutput)?.writeConditions !== undefined;
    let workMs = slots.tookMs(call);
    for (this.#end = call + 1; ; this.#end++) {
      const next = this.#end;
      const sight = this.#awaitIssue(pool, next, patienceMs, usesFiles);
      if (sight === 'late') return (this.#allEnd = false);
      if (sight !== 'sibling') {
        this.#recheckingLeftMs = FREE_RECHECKING_MS + RECHECKING_SHARE * workMs;
        this.#allowsFiles = usesFiles && isFirst && sight === 'none' && this.#haveOwnFiles(pool, call);
        return (this.#allEnd = !usesFiles || this.#allowsFiles);
      }
      const isOver = (): boolean =>
        slots.state(next) >= CallState.Suspended && slots.writeBack(next) !== WriteBack.Pending;
      pool.waitUntil(isOver, patienceMs, next);
      const hasEnded = isOver() && [CallState.Returned, CallState.Threw].includes(slots.state(next));
      const opening = hasEnded ? slots.readData<Opening>(next, Payload.EarlyOutput) : undefined;
      const isObstructed = opening?.obstacle !== undefined && !opening.writeConditions;
      if (!hasEnded || isObstructed || (opening && opening.rounds === undefined))
        return (this.#allEnd = false);
      workMs += slots.tookMs(next);
      usesFiles ||= opening?.writeConditions !== undefined;
    }
  }

  /** Whether they do, and the files that they use synchronously are each one's own. */
  allowFiles(pool: Pool, call: number, isFirst: boolean): boolean {
    return this.endOnWorkers(pool, call, isFirst) && this.#allowsFiles;
  }

  /** `unseen` means that the scout's window is full. With `insists`, it is asked to make that deeper. */
  #awaitIssue(
    pool: Pool,
    call: number,
    patienceMs: number,
    insists: boolean,
  ): 'sibling' | 'none' | 'unseen' | 'late' {
    const { scout, program, slots, setup, futexes } = pool.board;
    const isIssued = (): boolean => scout.issued.get() > call;
    const hasEnded = (): boolean => scout.ended.get() >= scout.started.get();
    const rests = (): boolean => isIssued() || hasEnded() || scout.awaits.get() > program.retired.get();
    if (!pool.waitUntil(rests, patienceMs, call)) return 'late';
    if (insists && !isIssued() && !hasEnded()) {
      program.starves.set(call + 1);
      futexes.scout.wake();
      pool.waitUntil(() => isIssued() || hasEnded(), DEEPENING_PATIENCE_MS, call);
      program.starves.set(0);
    }
    const isOver = hasEnded();
    if (!isIssued()) return isOver && scout.brokeOff.get() !== scout.started.get() ? 'none' : 'unseen';
    return setup.manifest.tasks[slots.get(call, Field.Task)].awaited === 'together' ? 'sibling' : 'none';
  }

  /** After an error the program may go on, and look at files, while the others are still under way. */
  #haveOwnFiles({ board: { slots } }: Pool, first: number): boolean {
    const calls = Array.from({ length: this.#end - first }, (_, index) => first + index);
    if (calls.some((call) => slots.state(call) !== CallState.Returned)) return false;
    const records = calls.flatMap((call) => slots.readData<FileRecord>(call, Payload.FileRecord) ?? []);
    return areIndependent(records) && records.every((record) => fileRetirement().stillHolds(record));
  }
}
