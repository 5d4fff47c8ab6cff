import { types } from 'node:util';
import { Step } from '../../stores.js';
import { isObject } from '../../values/codec/state.js';
import { combine, type ElementsLog } from '../../values/stores/steps.js';
import { isStandard } from '../standard-functions.js';
import { Journal, type Allowance } from './journal.js';
import { Mark, type Shadow, type View } from './shadow.js';
import { giveUp, StandIn } from './stand-in.js';

/** As the built-in methods take a position. */
function positionOf(value: unknown, length: number, otherwise: number): number {
  if (value === undefined) return otherwise;
  if (!Number.isInteger(value)) giveUp();
  const position = value as number;
  return position < 0 ? Math.max(0, length + position) : Math.min(position, length);
}

/** The elements that a method writes. Those of a `Buffer` give the end themselves. */
function rangeOf(
  method: string,
  [first, second, third]: readonly unknown[],
  length: number,
): [number, number?] {
  const start = positionOf(second, length, 0);
  if (method === 'set') {
    if (!Array.isArray(first) && !types.isTypedArray(first)) giveUp();
    return [start, start + first.length];
  }
  if (isObject(first) || typeof first === 'string') giveUp();
  return method === 'fill' ? [start, positionOf(third, length, length)] : [start];
}

/** Stands for a typed array, and marks the elements that the call reads and writes. */
export class Elements extends StandIn {
  readonly length: number;
  readonly #shadow: Shadow;
  readonly #data: View;
  readonly #marks: Uint8Array;
  /** What the scout expects the array to hold, unless the call does not look. */
  readonly #expected: View | undefined;
  readonly #journal: Journal;
  /** The elements that have been written last, one after the other. They are marked only when that run ends. */
  #start = 0;
  #end = 0;
  /** All changes but those that made the run. */
  #otherChanges = 0;

  constructor(shadow: Shadow, expected: View | undefined, allowance: Allowance) {
    super();
    this.#shadow = shadow;
    this.#data = shadow.data;
    this.#marks = shadow.marks;
    this.#expected = expected;
    this.#journal = new Journal(allowance);
    this.length = shadow.data.length;
  }

  get changes(): number {
    return (this.#otherChanges + this.#end - this.#start) | 0;
  }

  get(key: unknown): unknown {
    if (typeof key !== 'number') giveUp();
    if (this.#marks[key] === 0 && (key >= this.#end || key < this.#start)) this.#load(key);
    return this.#data[key];
  }

  set(key: unknown, value: unknown): unknown {
    if (typeof key !== 'number') giveUp();
    this.#data[key] = value as number;
    if (key === this.#end) this.#end = key + 1;
    else this.#noteWrite(key);
    return value;
  }

  update(step: Step, changes: number, key: unknown, operand: unknown): void {
    if (typeof key !== 'number' || changes !== this.changes || step >= Step.ofEntry) giveUp();
    this.#otherChanges = (this.#otherChanges + 1) | 0;
    if (key < this.#end && key >= this.#start && typeof operand === 'number') {
      if (step === Step.add) this.#data[key] += operand;
      else this.#data[key] = combine(step, this.#data[key], operand);
    } else if (
      this.#expected === undefined &&
      this.#marks[key] === 0 &&
      (key >= this.#end || key < this.#start)
    )
      this.#journal.update(step, this.#journal.changes, key, operand);
    else this.#compute(step, key, operand);
  }

  call(method: string, ...args: unknown[]): unknown {
    return this.callOn(0, this.length, method, args);
  }

  /** Calls a built-in method of the elements between two indices. */
  callOn(from: number, to: number, method: string, args: readonly unknown[]): unknown {
    const view = to - from === this.length ? this.#data : this.#data.subarray(from, to);
    const builtIn: unknown = Reflect.get(view, method);
    if (typeof builtIn !== 'function' || !isStandard(builtIn)) giveUp();
    if (method === 'subarray' || method === 'slice') {
      const start = from + positionOf(args[0], view.length, 0);
      const end = Math.max(start, from + positionOf(args[1], view.length, view.length));
      return method === 'slice' ? this.#copy(start, end) : new SomeElements(this, start, end - start);
    }
    const [start, end] = rangeOf(method, args, view.length);
    let result: unknown;
    try {
      result = Reflect.apply(builtIn, view, args);
    } catch {
      // It may have written some of the elements.
      giveUp();
    }
    this.#otherChanges = (this.#otherChanges + 1) | 0;
    if (from + start !== this.#end) this.#startRun(from + start);
    this.#end = from + Math.max(start, end ?? (result as number));
    return result;
  }

  end(): ElementsLog {
    const shadow = this.#shadow;
    // A call that has only written one row needs no marks at all.
    const isOneRun = shadow.touched.length === 0;
    if (!isOneRun) this.#startRun(0);
    const written = isOneRun
      ? shadow.excerptOf(this.#start, Math.min(this.#end, this.length))
      : shadow.excerpt(Mark.written, shadow.data);
    const read = this.#expected && shadow.excerpt(Mark.read, this.#expected);
    return this.#journal.changes > 0 ? [written, read, this.#journal.end()] : [written, read];
  }

  #noteWrite(key: number): void {
    this.#otherChanges = (this.#otherChanges + 1) | 0;
    if ((key < this.#end && key >= this.#start) || this.#marks[key] === undefined) return;
    this.#startRun(key);
    this.#end++;
  }

  #startRun(key: number): void {
    this.#otherChanges = this.changes;
    this.#shadow.markWritten(this.#start, Math.min(this.#end, this.length));
    this.#start = this.#end = key;
  }

  #load(key: number): void {
    this.#data[key] = (this.#expected ?? giveUp())[key];
    this.#shadow.mark(key, Mark.read);
  }

  #compute(step: Step, key: number, operand: unknown): void {
    if (isObject(operand)) giveUp();
    this.set(key, combine(step, this.get(key) as number, operand as number));
  }

  #copy(start: number, end: number): View {
    // The `slice` of a `Buffer` is no copy.
    if (Buffer.isBuffer(this.#data)) giveUp();
    for (let key = start; key < end; key++) this.get(key);
    return this.#data.slice(start, end);
  }
}

/** Stands for a `subarray`. */
class SomeElements extends StandIn {
  readonly length: number;
  readonly #whole: Elements;
  readonly #start: number;

  constructor(whole: Elements, start: number, length: number) {
    super();
    this.#whole = whole;
    this.#start = start;
    this.length = length;
  }

  get changes(): number {
    return this.#whole.changes;
  }

  get(key: unknown): unknown {
    return this.#whole.get(this.#indexOf(key));
  }

  set(key: unknown, value: unknown): unknown {
    return this.#whole.set(this.#indexOf(key), value);
  }

  update(step: Step, changes: number, key: unknown, operand: unknown): void {
    this.#whole.update(step, changes, this.#indexOf(key), operand);
  }

  call(method: string, ...args: unknown[]): unknown {
    return this.#whole.callOn(this.#start, this.#start + this.length, method, args);
  }

  /** What is no index here becomes one that the whole has not either. */
  #indexOf(key: unknown): number {
    if (typeof key !== 'number') giveUp();
    return key >>> 0 === key && key < this.length ? key + this.#start : -1;
  }
}
