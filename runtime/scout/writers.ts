import { types } from 'node:util';
import { ANY_DEPTH, ANY_KEY, type ExpectedWrite, type TaskInfo } from '../manifest.js';
import { childrenOf } from '../values/children.js';
import type { Span } from '../shared/span-plan.js';
import type { Realm } from '../values/realm.js';
import type { Vertex } from './scheduler.js';
import type { IssuedCall } from './call.js';
import { Future, LOST } from './future.js';
import { writesOf } from '../values/stores/cut.js';

interface PendingWrite {
  readonly step: Vertex;
  /** Absent if any property or element may change. */
  readonly key: string | undefined;
}

/** The bytes of a typed array, a `DataView` or a buffer. */
export function spanOf(value: object, wholeBuffer = false): Span | undefined {
  if (ArrayBuffer.isView(value)) {
    const { buffer, byteOffset, byteLength } = value;
    return wholeBuffer ? spanOf(buffer) : { buffer, start: byteOffset, length: byteLength };
  }
  return types.isArrayBuffer(value) ? { buffer: value, start: 0, length: value.byteLength } : undefined;
}

/** The tasks that have turned out to need the old contents of an `@out` array. */
const unrenamed = new WeakSet<TaskInfo>();

export function stopRenaming(task: TaskInfo): void {
  unrenamed.add(task);
}

function markView(call: IssuedCall, view: object, renamed = false): void {
  const access = renamed && !unrenamed.has(call.task) ? 'overwrite' : 'change';
  (call.writtenViews ??= []).push({ view, span: spanOf(view)!, access });
}

/** The scout's objects that unfinished calls are expected to change. */
export class Writers {
  /** Counts the moments at which the slice itself is likely to have changed a large input. */
  doubts = 0;
  /** Whether it is expected to change none until the next such moment. */
  isQuiet = false;
  readonly #realm: Realm;
  /** In program order. */
  readonly #writes = new Map<object, PendingWrite[]>();

  constructor(realm: Realm) {
    this.#realm = realm;
  }

  get isEmpty(): boolean {
    return this.#writes.size === 0;
  }

  /** The last step before `order` that changes one of `keys` of `object`, or anything in it. */
  before(order: number, object: object, keys?: readonly string[]): Vertex | undefined {
    return this.#writes
      .get(object)
      ?.findLast(({ step, key }) => step.order < order && (!keys || key === undefined || keys.includes(key)))
      ?.step;
  }

  /** Follows the task's expected writes through as much of its inputs as is known. */
  mark(call: IssuedCall, task = call.task): void {
    const writes = writesOf(task, call.inputs!);
    const isAgain = call.writtenViews !== undefined;
    for (let i = 0; i < writes.length; i++) {
      const write = writes[i];
      const input = Future.peek(call.inputs![write.input]);
      if (write.keys.length > 0 && ArrayBuffer.isView(input)) markView(call, input, write.renamed);
      else this.#follow(call, write);
    }
    if (isAgain) call.writtenViews = [...new Map(call.writtenViews!.map((one) => [one.view, one])).values()];
  }

  unmark(call: IssuedCall): void {
    if (call.writtenObjects === undefined) return;
    for (const object of call.writtenObjects) {
      const others = this.#writes.get(object)?.filter(({ step }) => step !== call) ?? [];
      if (others.length > 0) this.#writes.set(object, others);
      else this.#writes.delete(object);
    }
    call.writtenObjects = undefined;
  }

  /** The main program changes `object` in a way that the scout does not know. */
  lose(object: object): void {
    this.doubts++;
    this.#writes.set(object, [{ step: LOST, key: undefined }]);
  }

  #follow(call: IssuedCall, write: ExpectedWrite): void {
    const { input, keys } = write;
    let level = new Set([call.inputs![input]]);
    for (const [depth, key] of keys.entries()) {
      const next = key === ANY_DEPTH ? level : new Set<unknown>();
      for (const found of level) {
        const value = Future.peek(found);
        if (typeof value !== 'object' || value === null || Future.is(value)) continue;
        if (spanOf(value)) {
          markView(call, value);
          continue;
        }
        const named = key !== ANY_KEY && key !== ANY_DEPTH;
        const last = depth === keys.length - 1;
        if (last) this.#add(call, value, named ? key : undefined);
        if (last && key !== ANY_DEPTH) continue;
        const property = named ? Object.getOwnPropertyDescriptor(value, key) : undefined;
        if (property) next.add(property.value);
        else for (const child of childrenOf(value, this.#realm)) next.add(child);
      }
      level = next;
    }
  }

  #add(call: IssuedCall, object: object, key: string | undefined): void {
    const writes = this.#writes.get(object) ?? [];
    let at = writes.length;
    for (; at > 0 && writes[at - 1].step.order >= call.order; at--) {
      if (writes[at - 1].step === call && writes[at - 1].key === key) return;
    }
    writes.splice(at, 0, { step: call, key });
    this.#writes.set(object, writes);
    (call.writtenObjects ??= []).push(object);
  }
}
