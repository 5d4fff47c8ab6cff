// Repeats logged updates on a real container. They are all checked first, so that none can throw or run the program's code.
import { types } from 'node:util';
import { Step } from '../../stores.js';
import { typedArray, typedArrayTag } from '../../values/codec/intrinsics.js';
import { mayHaveOddElements } from '../../values/codec/layout.js';
import { isObject } from '../../values/codec/state.js';
import { combine, isComparison, replaces, type JournalLog, type Sums } from '../../values/stores/steps.js';

/** The log cannot be repeated. */
export class Refusal extends Error {
  readonly code: 'needsStore' | 'staleElements' | 'needsOperands';

  constructor(code: Refusal['code'] = 'needsStore') {
    super(code);
    this.code = code;
  }
}

/** What the updates of one call have in common. */
export interface Replay {
  /** Throws a `Refusal` if the call has come upon the object in any other way. */
  claim(object: object): void;
  readonly changes: (() => void)[];
  steps: number;
}

/** Far from the length at which a string throws. */
const LONGEST_TEXT = 1 << 27;

type Indexed = Record<PropertyKey, number>;

function need(condition: unknown): asserts condition {
  if (!condition) throw new Refusal();
}

function isPlainValue(value: unknown): boolean {
  return (
    typeof value === 'number' || (!isObject(value) && typeof value !== 'symbol' && typeof value !== 'bigint')
  );
}

/** A real store, with what is known of all its keys at once. */
class Container {
  readonly #target: object;
  readonly #prototype: object | null;
  /** Set for a typed array. */
  readonly #tag: string | undefined;
  readonly #isExtensible: boolean;
  /** Any index can be read and written. */
  readonly #isUniform: boolean;
  readonly #checked = new Set<unknown>();

  constructor(target: unknown) {
    need(typeof target === 'object' && target !== null && !types.isProxy(target));
    this.#target = target;
    this.#prototype = Reflect.getPrototypeOf(target);
    this.#tag = typedArrayTag(target);
    this.#isExtensible = Reflect.isExtensible(target);
    const isArray = this.#prototype === Array.prototype && Array.isArray(target);
    if (isArray) this.#isExtensible &&= Reflect.getOwnPropertyDescriptor(target, 'length')!.writable!;
    const isRecord =
      (this.#prototype === Object.prototype || this.#prototype === null) && !Array.isArray(target);
    const isCollection = this.#is(Map) || this.#is(Set);
    need(isArray || isCollection || this.#tag || (isRecord && !types.isModuleNamespaceObject(target)));
    // Its setter makes a string of each value.
    need(target !== process.env);
    this.#isUniform =
      this.#tag !== undefined || (isArray && this.#isExtensible && !mayHaveOddElements(target));
  }

  /** The value that a step is to change. */
  read(step: Step, key: unknown): unknown {
    if (step >= Step.ofEntry) {
      this.#needMethods(this.#is(Map), 'get', 'set');
      return (this.#target as Map<unknown, unknown>).get(key);
    }
    if (this.#isUniform && typeof key === 'number') return (this.#target as Indexed)[key];
    need(this.#tag === undefined && (key !== 'length' || !Array.isArray(this.#target)));
    const found = Reflect.getOwnPropertyDescriptor(this.#target, key as string);
    if (found) need(found.writable);
    else need(this.#isExtensible && !((key as string) in this.#target));
    return found?.value;
  }

  /** A container inside it, which a frozen one may have too. */
  child(key: unknown): unknown {
    return Reflect.getOwnPropertyDescriptor(this.#target, key as string)?.value;
  }

  checkSums([step, magnitude, totals]: Sums): void {
    const tag = this.#tag ?? 'Float64Array';
    const wraps = /^(Int|Uint)\d+Array$/.test(tag);
    const largest = tag === 'Float64Array' ? Number.MAX_SAFE_INTEGER : tag === 'Float32Array' ? 2 ** 24 : 0;
    for (let i = 0; i < totals.length; i += 2) {
      const found = this.read(step, totals[i]);
      const old = found === undefined && step !== Step.add ? 0 : found;
      const isExact =
        typeof old === 'number' &&
        !Object.is(old, -0) &&
        (magnitude === 0 || (Number.isInteger(old) && Math.abs(old) + magnitude <= largest));
      if (!isExact && !(wraps && magnitude <= 2 ** 52)) throw new Refusal('needsOperands');
    }
  }

  checkSteps(steps: readonly unknown[]): void {
    const isBig = this.#tag?.startsWith('Big') === true;
    let [computes, computesBig, stores, storesOddValue, text] = [false, false, false, false, 0];
    for (let i = 0; i < steps.length; i += 3) {
      if (steps[i] === Step.bulk) {
        const kinds = this.#checkBulk(steps[i + 2] as Float64Array);
        computes ||= kinds.computes;
        stores ||= kinds.stores;
        continue;
      }
      const step = steps[i] as Step;
      const key = steps[i + 1];
      const operand = steps[i + 2];
      const bare = step & ~Step.ofEntry;
      if (bare > Step.max) this.#checkMethod(step, key, operand);
      if (bare === Step.set || bare > Step.max) {
        if (bare === Step.set) this.read(step, key);
        if (this.#tag && step !== Step.copy)
          need(isBig ? typeof operand === 'bigint' : isPlainValue(operand));
        stores = true;
        storesOddValue ||= !isPlainValue(operand);
        if (typeof operand === 'string') text += operand.length;
        continue;
      }
      const old = this.read(step, key);
      if (typeof old === 'bigint') {
        const keepsBig = step <= Step.subtract || (step >= Step.or && step <= Step.greaterOrEqual);
        need(step === Step.count || (typeof operand === 'bigint' && keepsBig));
        computesBig = true;
      } else need(isPlainValue(old) && isPlainValue(operand) && !isBig);
      if (typeof old === 'string') need(old.length < LONGEST_TEXT);
      if (typeof operand === 'string') text += operand.length;
      computes = true;
    }
    // Otherwise a step might find a value of another kind than the one that was checked.
    need(!(computes && (storesOddValue || text > LONGEST_TEXT)) && !(computesBig && stores));
  }

  /** The same for steps that are all numbers. */
  #checkBulk(steps: Float64Array): { computes: boolean; stores: boolean } {
    need(!this.#tag?.startsWith('Big'));
    let [computes, stores] = [false, false];
    for (let i = 0; i < steps.length; i += 3) {
      const step: Step = steps[i];
      const bare: Step = step & ~Step.ofEntry;
      const isArithmetic = bare !== Step.set && bare <= Step.max;
      if (isArithmetic) computes = true;
      else stores = true;
      const isRepeat = i > 0 && steps[i - 3] === steps[i] && (this.#tag || steps[i - 2] === steps[i + 1]);
      if (isRepeat || (step === Step.set && this.#isUniform)) continue;
      if (bare > Step.max) this.#checkMethod(step, steps[i + 1], steps[i + 2]);
      else {
        const old = this.read(step, steps[i + 1]);
        need(!isArithmetic || (typeof old === 'string' ? old.length < LONGEST_TEXT : isPlainValue(old)));
      }
    }
    return { computes, stores };
  }

  #checkMethod(step: Step, key: unknown, operand: unknown): void {
    const isArray = Array.isArray(this.#target) && this.#isUniform;
    if (step === Step.insert) this.#needMethods(this.#is(Set), 'add');
    else if (step === Step.remove) this.#needMethods(this.#is(Set) || this.#is(Map), 'delete');
    else if (step === Step.push) this.#needMethods(Array.isArray(this.#target) && this.#isExtensible, 'push');
    else if (step === Step.fill) {
      this.#needMethods(isArray || (this.#isBuiltInView() && !Buffer.isBuffer(this.#target)), 'fill');
      need((key as unknown[]).every((position) => position === undefined || typeof position === 'number'));
    } else {
      const values = operand as unknown[];
      const kind = this.#tag?.startsWith('Big') ? 'bigint' : 'number';
      this.#needMethods(this.#isBuiltInView(), 'set');
      need(Number.isInteger(key) && (key as number) >= 0 && values.every((value) => typeof value === kind));
      need((key as number) + values.length <= (this.#target as Uint8Array).length);
    }
  }

  #is(type: MapConstructor | SetConstructor): boolean {
    const hasSlots = type === Map ? types.isMap : types.isSet;
    return this.#prototype === type.prototype && hasSlots(this.#target);
  }

  #isBuiltInView(): boolean {
    if (this.#tag === undefined || typedArray.byteLength(this.#target) === 0) return false;
    const type = Reflect.get(globalThis, this.#tag) as Function;
    return this.#prototype === type.prototype || this.#prototype === Buffer.prototype;
  }

  #needMethods(isOfKind: boolean, ...names: string[]): void {
    need(isOfKind);
    if (this.#checked.has(names[0])) return;
    need(!names.some((name) => Object.hasOwn(this.#target, name)));
    this.#checked.add(names[0]);
  }
}

function applyStep(target: object, step: Step, key: unknown, operand: number): void {
  const indexed = target as Indexed;
  const index = key as number;
  if (step === Step.set) indexed[index] = operand;
  else if (step === Step.add) indexed[index] += operand;
  else if (step === Step.bulk) applyBulk(target, operand as unknown as Float64Array);
  else if (isComparison(step)) {
    if (replaces(step, indexed[index], operand)) indexed[index] = operand;
  } else if (step <= Step.max) indexed[index] = combine(step, indexed[index], operand);
  else if (step === Step.push) (target as unknown[]).push(operand);
  else if (step === Step.insert) (target as Set<unknown>).add(key);
  else if (step === Step.remove) (target as Set<unknown>).delete(key);
  else if (step === Step.fill) (target as unknown[]).fill(operand, ...(key as [number, number]));
  else if (step === Step.copy) (target as Uint8Array).set(operand as unknown as number[], index);
  else {
    const map = target as Map<unknown, number>;
    map.set(key, step === Step.ofEntry ? operand : combine(step - Step.ofEntry, map.get(key)!, operand));
  }
}

function applyBulk(target: object, steps: Float64Array): void {
  for (let i = 0; i < steps.length; i += 3) applyStep(target, steps[i], steps[i + 1], steps[i + 2]);
}

/** Adds to the changes of `replay`, and makes none. Throws a `Refusal`. */
export function checkJournal(target: unknown, [steps, sums, children]: JournalLog, replay: Replay): void {
  const container = new Container(target);
  if (sums) container.checkSums(sums);
  container.checkSteps(steps);
  for (let i = 0; i < steps.length; i += 3)
    replay.steps += steps[i] === Step.bulk ? (steps[i + 2] as Float64Array).length / 3 : 1;
  replay.changes.push(() => {
    const [step, , totals] = sums ?? [0, 0, []];
    for (let i = 0; i < totals.length; i += 2)
      applyStep(target as object, step, totals[i], totals[i + 1] as number);
    for (let i = 0; i < steps.length; i += 3)
      applyStep(target as object, steps[i] as number, steps[i + 1], steps[i + 2] as number);
  });
  for (let i = 0; children && i < children.length; i += 2) {
    const child = container.child(children[i]);
    need(isObject(child));
    replay.claim(child);
    checkJournal(child, children[i + 1] as JournalLog, replay);
  }
}
