import type { TaskInfo } from '../../manifest.js';
import { bytesOf } from '../../shared/span-plan.js';
import { Step } from '../../stores.js';
import { encodeOutcome } from '../../values/codec/outcome.js';
import { isObject, Kind, NONE } from '../../values/codec/state.js';
import type { Realm } from '../../values/realm.js';
import { combine, isComparison, replaces, type EntriesLog } from '../../values/stores/steps.js';
import { ABSENT, TableQuestion } from '../../values/tables/format.js';
import { ReadLog } from '../../values/tables/reads.js';
import { Journal, type Allowance } from './journal.js';
import { giveUp, StandIn } from './stand-in.js';

/**
 * Stands for a plain array that the call looks into. As with a table, retirement repeats its reads. An element that is an
 * object, such as a row, is read whole, and the call then works on it with no guard.
 */
export class Entries extends StandIn {
  changes = 0;
  /** This worker's copy of what the scout expects. It keeps the changes to the objects in it, since it is only a guess. */
  readonly #expected: readonly unknown[];
  readonly #reads: ReadLog;
  readonly #realm: Realm;
  readonly #allowance: Allowance;
  readonly #known = new Map<number, unknown>();
  readonly #written = new Set<number>();
  #isMeasured = false;
  #end = 0;
  #lastKey = -1;
  #last: unknown;

  constructor(expected: readonly unknown[], allowance: Allowance, realm: Realm) {
    super();
    this.#expected = expected;
    this.#allowance = allowance;
    this.#realm = realm;
    this.#reads = new ReadLog({ objects: NONE, spans: NONE, tables: [expected] }, realm);
  }

  get length(): number {
    if (!this.#isMeasured) this.#note('length', this.#expected.length);
    this.#isMeasured = true;
    return Math.max(this.#expected.length, this.#end);
  }

  get(key: unknown): unknown {
    return key === this.#lastKey && key !== -1 ? this.#last : this.#find(key);
  }

  set(key: unknown, value: unknown): unknown {
    if (typeof key !== 'number' || key >>> 0 !== key) giveUp();
    if (!this.#written.has(key) && --this.#allowance.steps < 0) giveUp();
    this.changes++;
    this.#written.add(key);
    this.#known.set((this.#lastKey = key), (this.#last = value));
    this.#end = Math.max(this.#end, key + 1);
    return value;
  }

  update(step: Step, changes: number, key: unknown, operand: unknown): void {
    const old = this.get(key) as number;
    if (changes !== this.changes || step >= Step.ofEntry || isObject(old) || isObject(operand)) giveUp();
    if (!isComparison(step) || replaces(step, old, operand as number))
      this.set(key, combine(step, old, operand as number));
  }

  call(): never {
    return giveUp();
  }

  /** `claim` hears of the objects that the log describes. No other part of the outcome may hold them. */
  end({ names }: TaskInfo, claim: (objects: readonly object[]) => void): EntriesLog {
    const log = this.#reads;
    const { objects, spans, states } = log;
    const seesBuffers = spans.length > 0 && names.some((name) => name === 'buffer' || name === 'byteOffset');
    const isPlain = states.every(
      ({ kind }) => kind === Kind.object || kind === Kind.array || kind === Kind.view,
    );
    if (seesBuffers || !isPlain) giveUp();
    const changed = log.changedSpans;
    const contents = spans.map((span) => (changed.includes(span) ? bytesOf(span).slice() : undefined));
    const reads = log.encode();
    log.close();
    claim(objects);
    const input = { roots: [], objects, spans: NONE, watched: states, checkNew: claim };
    const changes = encodeOutcome([], input, this.#realm).slice();
    const journal = new Journal(this.#allowance);
    this.#allowance.steps += this.#written.size;
    for (const key of this.#written) journal.set(key, this.#known.get(key));
    return [reads, changes, contents, journal.end()];
  }

  #find(key: unknown): unknown {
    if (typeof key !== 'number') giveUp();
    let value = this.#known.get(key);
    if (value === undefined && !this.#known.has(key)) {
      value = this.#expected[key];
      this.#note(key, key in this.#expected ? value : ABSENT);
      this.#known.set(key, value);
    }
    this.#lastKey = key;
    return (this.#last = value);
  }

  #note(key: unknown, answer: unknown): void {
    if (--this.#allowance.steps < 0) giveUp();
    try {
      this.#reads.note(this.#expected, TableQuestion.Property, key, answer);
    } catch {
      // The task must not catch it.
      giveUp();
    }
  }
}
