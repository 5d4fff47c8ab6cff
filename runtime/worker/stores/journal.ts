import { Step } from '../../stores.js';
import { freshArray } from '../../values/codec/bytes.js';
import { isObject } from '../../values/codec/state.js';
import {
  isComparison,
  replaces,
  summingStep,
  type JournalLog,
  type Sums,
} from '../../values/stores/steps.js';
import { isStandard } from '../standard-functions.js';
import { giveUp, StandIn } from './stand-in.js';

/** With its key and its operand, a step takes 24 bytes. */
const MOST_STEPS = 1 << 20;
/** A sum counts only if it is added to an integer, so a few steps are not worth the risk. */
const STEPS_BEFORE_SUMS = 256;
const FEWEST_IN_BULK = 32;
/** Sums under smaller indices are kept in an array. */
const DENSE_KEYS = 1 << 16;
const NO_NUMBERS = new Float64Array(0);

const METHODS: Record<string, readonly object[]> = {
  push: [Array.prototype],
  fill: [Array.prototype, Uint8Array.prototype, Buffer.prototype],
  set: [Map.prototype, Uint8Array.prototype],
  get: [Map.prototype],
  add: [Set.prototype],
  delete: [Map.prototype, Set.prototype],
};

/** What the journals of one call share. */
export class Allowance {
  steps = MOST_STEPS;
  readonly maySum: boolean;
  readonly #checked = new Set<string>();

  constructor(maySum: boolean) {
    this.maySum = maySum;
  }

  /** Retirement finds the same built-ins on the main thread, or does not use the call. */
  checkMethod(name: string): void {
    if (this.#checked.has(name)) return;
    const owners = Object.hasOwn(METHODS, name) ? METHODS[name] : giveUp();
    if (!owners.every((owner) => isStandard(Reflect.get(owner, name) as object))) giveUp();
    this.#checked.add(name);
  }
}

function isInteger(value: unknown): value is number {
  return typeof value === 'number' && (value | 0) === value;
}

/** The same for all that name one property. */
function propertyKey(key: unknown): unknown {
  if (typeof key === 'number') return key;
  if (isObject(key) || typeof key === 'symbol') giveUp();
  const text = String(key);
  return text.charCodeAt(0) <= 57 && String(Number(text)) === text ? Number(text) : text;
}

/** Stands for a store of which the call sees nothing, and lists the updates in order. A cell has the one key 0. */
export class Journal extends StandIn {
  changes = 0;
  readonly #allowance: Allowance;
  readonly #isCell: boolean;
  readonly #steps = freshArray();
  /** By key: the journals of the containers in it, and the objects that the call has put there itself. */
  #held: Map<unknown, unknown> | undefined;
  #children: unknown[] | undefined;
  /** So many of the steps have been entered there. */
  #heldUpTo = 0;
  /** While integers are summed, the step that adds the sums. */
  #summing = -1;
  #summed = -1;
  #usualStep = -1;
  /** Those of all the operands that are not negative, and the greatest size of any other. */
  #usualBits = 0;
  #mostNegative = 0;
  /** The latest steps, once there are many and as long as they are all numbers. */
  #bulk = NO_NUMBERS;
  #bulkLength = 0;
  /** NaN where there is no sum. */
  #dense = NO_NUMBERS;
  #sparse: Map<unknown, number> | undefined;

  constructor(allowance: Allowance, isCell = false) {
    super();
    this.#allowance = allowance;
    this.#isCell = isCell;
  }

  get length(): number {
    return giveUp();
  }

  get(found: unknown): unknown {
    const key = propertyKey(found);
    const held = (this.#held ??= new Map());
    this.#endBulk();
    const steps = this.#steps;
    for (; this.#heldUpTo < steps.length; this.#heldUpTo += 3) {
      const step = steps[this.#heldUpTo];
      if (step === Step.set) held.set(steps[this.#heldUpTo + 1], steps[this.#heldUpTo + 2]);
      else if (step === Step.fill || step === Step.bulk) giveUp();
    }
    const known = held.get(key);
    if (known !== undefined || held.has(key)) return known;
    const child = new Journal(this.#allowance);
    if (--this.#allowance.steps < 0) giveUp();
    held.set(key, child);
    (this.#children ??= []).push(key, child);
    return child;
  }

  set(key: unknown, value: unknown): unknown {
    this.changes++;
    this.#log(Step.set, typeof key === 'number' ? key : propertyKey(key), value);
    return value;
  }

  update(step: Step, changes: number, key: unknown, operand: unknown): void {
    if (changes !== this.changes++) giveUp();
    // The sums so far have had just this step, and such an operand.
    if (step === this.#usualStep && typeof key === 'number' && typeof operand === 'number') {
      const sum = this.#dense[key];
      if (sum >= -Infinity && (operand & this.#usualBits) === operand) {
        this.#dense[key] = sum + operand;
        return;
      }
    }
    this.#updateOtherwise(step, key, operand);
  }

  call(method: string, ...args: unknown[]): void {
    this.#allowance.checkMethod(method);
    this.changes++;
    const [first, second, third] = args;
    if (method === 'push') for (const value of args) this.#log(Step.push, 0, value);
    else if (method === 'add') this.#log(Step.insert, first, 0);
    else if (method === 'delete') this.#log(Step.remove, first, 0);
    else if (method === 'fill') this.#log(Step.fill, [second, third], first);
    else if (method !== 'set') giveUp();
    else if (!ArrayBuffer.isView(first) && !Array.isArray(first)) this.#log(Step.ofEntry, first, second);
    // The call may go on to change its list.
    else this.#log(Step.copy, second ?? 0, Array.from(first as ArrayLike<unknown>));
  }

  end(): JournalLog {
    this.#endBulk();
    const children = this.#children?.map((part, i) => (i % 2 === 1 ? (part as Journal).end() : part));
    return children || this.#summed >= 0 ? [this.#steps, this.#sums(), children] : [this.#steps];
  }

  #updateOtherwise(step: Step, found: unknown, operand: unknown): void {
    const key = typeof found === 'number' || step >= Step.ofEntry ? found : propertyKey(found);
    if (this.#summing > 0 && summingStep(step) === this.#summing && isInteger(operand))
      return this.#sum(step, key, operand);
    if (isObject(operand) || typeof operand === 'symbol') giveUp();
    if (step >= Step.ofEntry) for (const method of ['get', 'set']) this.#allowance.checkMethod(method);
    if (this.#isCell && this.#changesNothing(step, operand)) return;
    this.#log(step, key, operand);
    if (this.changes === STEPS_BEFORE_SUMS) this.#startSums();
  }

  /** A search for the least or the greatest logs only its records. A typed array would not keep them as they are. */
  #changesNothing(step: Step, operand: unknown): boolean {
    const steps = this.#steps;
    const last = this.#bulkLength > 0 ? -1 : steps.length - 3;
    if (step < Step.less || last < 0 || steps[last] !== step) return false;
    const best = steps[last + 2];
    if (typeof operand !== 'number' || typeof best !== 'number' || Number.isNaN(best)) return false;
    if (isComparison(step)) return !replaces(step, best, operand);
    return step === Step.min ? operand > best : step === Step.max && operand < best;
  }

  #log(step: Step, key: unknown, operand: unknown): void {
    if (--this.#allowance.steps < 0) giveUp();
    this.#summing = this.#usualStep = -1;
    const isNumeric = typeof key === 'number' && typeof operand === 'number';
    if (
      !isNumeric ||
      this.#steps.length < 3 * STEPS_BEFORE_SUMS ||
      this.#held ||
      (step >= Step.less && this.#isCell)
    ) {
      this.#endBulk();
      this.#steps.push(step, key, operand);
      return;
    }
    const at = this.#bulkLength;
    if (at === this.#bulk.length) this.#growBulk();
    this.#bulk[at] = step;
    this.#bulk[at + 1] = key;
    this.#bulk[at + 2] = operand;
    this.#bulkLength = at + 3;
  }

  #growBulk(): void {
    const bulk = new Float64Array(Math.max(3 * STEPS_BEFORE_SUMS, 4 * this.#bulkLength));
    bulk.set(this.#bulk);
    this.#bulk = bulk;
  }

  #endBulk(): void {
    if (this.#bulkLength === 0) return;
    if (this.#bulkLength < 3 * FEWEST_IN_BULK) this.#steps.push(...this.#bulk.subarray(0, this.#bulkLength));
    else this.#steps.push(Step.bulk, 0, this.#bulk.slice(0, this.#bulkLength));
    this.#bulkLength = 0;
  }

  #startSums(): void {
    this.#endBulk();
    const steps = this.#steps;
    const summing = summingStep(steps[0] as number);
    if (summing < 0 || !this.#allowance.maySum) return;
    for (let i = 0; i < steps.length; i += 3)
      if (summingStep(steps[i] as number) !== summing || !isInteger(steps[i + 2])) return;
    this.#summing = this.#summed = summing;
    for (let i = 0; i < steps.length; i += 3)
      this.#sum(steps[i] as number, steps[i + 1], steps[i + 2] as number);
    steps.length = this.#heldUpTo = 0;
  }

  #sum(step: Step, key: unknown, operand: number): void {
    const term = step === Step.subtract ? -operand : operand;
    if (step !== Step.subtract) this.#usualStep = step;
    if (operand >= 0) this.#usualBits |= operand;
    else this.#mostNegative = Math.max(this.#mostNegative, -operand);
    const dense = this.#dense;
    if (typeof key === 'number' && key >>> 0 === key && key < dense.length) {
      const sum = dense[key];
      dense[key] = sum === sum ? sum + term : term;
    } else this.#sumElsewhere(key, term);
  }

  /** Only indices have an order that does not depend on when they were added. */
  #sumElsewhere(key: unknown, term: number): void {
    if (this.#summed < Step.ofEntry && isInteger(key) && key >= 0 && key < DENSE_KEYS) {
      const dense = new Float64Array(2 * key + 1).fill(NaN);
      dense.set(this.#dense);
      dense[key] = term;
      this.#dense = dense;
      return;
    }
    const sparse = (this.#sparse ??= new Map());
    const sum = sparse.get(key) as number | undefined;
    if (sum === undefined && --this.#allowance.steps < 0) giveUp();
    sparse.set(key, (sum ?? 0) + term);
  }

  #sums(): Sums | undefined {
    if (this.#summed < 0) return undefined;
    const totals = freshArray();
    this.#dense.forEach((sum, key) => Number.isNaN(sum) || totals.push(key, sum));
    for (const [key, sum] of this.#sparse ?? []) totals.push(key, sum);
    return [this.#summed, this.changes * Math.max(this.#usualBits, this.#mostNegative), totals];
  }
}
