// A renamed `@out` array comes without its old contents. The call counts only if it could not have told: it must write
// every element, and look at none that it has not written. The compiler routes each use of such an array through here.
import { types } from 'node:util';
import { abandon } from '../effects/io/abandon.js';
import { isStandard } from './standard-functions.js';
import { because } from '../shared/reasons.js';

/** A `DataView` counts as an array of bytes. */
type View = ArrayBufferView & { readonly BYTES_PER_ELEMENT?: number };

interface Tracked {
  /** For each element of the view, 1 once it has been written. */
  readonly marks: Uint8Array;
  /** The marks of the whole array of which the view is a part. */
  readonly all: Buffer;
}

const tracked = new Map<unknown, Tracked>();
const cursors: Cursor[] = [];
/** Most calls have no renamed array, and their loops should pay no more than a look at this. */
let isTracking = false;

function resetCursors(): void {
  isTracking = tracked.size > 0;
  for (const cursor of cursors) cursor.aim(undefined);
}

/** Stands for one variable of the program, and remembers its array, since a search for each element is too dear. */
export class Cursor {
  #view: unknown;
  #marks: Uint8Array | undefined;
  #holdsBigInts = false;

  aim(view: unknown): void {
    if (view instanceof DataView) expose(view);
    this.#view = view;
    this.#marks = tracked.get(view)?.marks;
    this.#holdsBigInts = this.#marks !== undefined && typeof (view as unknown[])[0] === 'bigint';
  }

  /** `view[key] = value` is about to happen. */
  store(view: unknown, key: unknown, value: unknown): unknown {
    if (!isTracking) return value;
    if (view !== this.#view) this.aim(view);
    const marks = this.#marks;
    if (marks === undefined) return value;
    if (typeof key !== 'number') expose(view);
    // Any other value may run code or throw as it is converted.
    else if (
      this.#holdsBigInts ? typeof value === 'bigint' : typeof value === 'number' || typeof value === 'boolean'
    )
      marks[key] = 1;
    return value;
  }

  /** `view[key]` is about to be read. */
  read(view: unknown, key: unknown): unknown {
    if (!isTracking) return key;
    if (view !== this.#view) this.aim(view);
    const marks = this.#marks;
    if (marks !== undefined && (typeof key !== 'number' || marks[key] === 0)) expose(view);
    return key;
  }
}

/** The value goes to code that may do anything with it. */
function expose(value: unknown): unknown {
  const all = isTracking ? tracked.get(value)?.all : undefined;
  if (all === undefined) return value;
  if (all.includes(0)) abandon(because('needsOldContents'));
  for (const [view, other] of tracked) if (other.all === all) tracked.delete(view);
  resetCursors();
  return value;
}

function lengthOf(list: unknown): number | undefined {
  const isList = Array.isArray(list) ? !types.isProxy(list) : types.isTypedArray(list);
  return isList ? (list as ArrayLike<unknown>).length : undefined;
}

/** The elements that a built-in method has written, or some of them. For `set`, `result` is the length of its list. */
function rangeOf(name: string, args: readonly unknown[], result: unknown): readonly unknown[] {
  const [first, second = 0] = args;
  const after = (start: unknown, count: unknown): unknown[] =>
    Number.isInteger(start) && typeof count === 'number' ? [start, (start as number) + count] : [0, 0];
  if (name === 'keys') return [0, 0];
  if (name === 'fill') return [second, args[2] === undefined ? Infinity : args[2]];
  if (name === 'set' || name === 'write')
    return after(name === 'write' && typeof second === 'string' ? 0 : second, result);
  if (name.startsWith('write')) return [second, result];
  return after(first, Number(/\d+/.exec(name)) / 8);
}

/** What the task module calls `$ss.fills`. */
export const fills = {
  expose,

  cursor(): Cursor {
    cursors.push(new Cursor());
    return cursors.at(-1)!;
  },

  /** Gives the receiver for a call of the method `name`, which writes elements or makes a view of some. */
  via(value: unknown, name: string): unknown {
    const found = isTracking ? tracked.get(value) : undefined;
    if (found === undefined) return value;
    const view = value as View;
    const method: unknown = Object.hasOwn(view, name) ? undefined : Reflect.get(view, name);
    if (typeof method !== 'function' || !isStandard(method)) return expose(view);
    const call = (...args: unknown[]): unknown => {
      const length = lengthOf(args[0]);
      const result: unknown = Reflect.apply(method, view, args);
      if (name === 'subarray') {
        const part = result as View;
        const start = (part.byteOffset - view.byteOffset) / view.BYTES_PER_ELEMENT!;
        const marks = found.marks.subarray(start, start + part.byteLength / view.BYTES_PER_ELEMENT!);
        tracked.set(part, { marks, all: found.all });
      } else {
        const [start, end] = rangeOf(name, args, name === 'set' ? length : result);
        if (typeof start === 'number' && typeof end === 'number') found.marks.fill(1, start, end);
      }
      return result;
    };
    return { [name]: call };
  },
};

/** A call is about to run, with these arrays renamed. */
export function beginFills(views: readonly View[]): void {
  if (views.length + tracked.size === 0) return;
  tracked.clear();
  for (const view of views) {
    const all = Buffer.alloc(view.byteLength / (view.BYTES_PER_ELEMENT ?? 1));
    tracked.set(view, { marks: new Uint8Array(all.buffer, all.byteOffset, all.length), all });
  }
  resetCursors();
}

/** Abandons the call unless it has written all of them. */
export function endFills(): void {
  if (isTracking) for (const view of tracked.keys()) expose(view);
}
