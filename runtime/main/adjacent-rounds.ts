// Comparing a large package takes longer than a short call. It cannot have changed if no code has run since the last time.
import { types } from 'node:util';
import type { StateClaim } from '../effects/packages/state.js';
import type { TaskInfo } from '../manifest.js';
import type { ActualCall } from './program.js';

const { getOwnPropertyDescriptor, getPrototypeOf } = Reflect;
const textOf = Function.prototype.call.bind(Reflect.get(Function.prototype, 'toString')) as (
  fn: unknown,
) => string;

function isBuiltIn(fn: unknown, name: string): boolean {
  return (
    typeof fn === 'function' && textOf(fn).replace(' get ', ' ') === `function ${name}() { [native code] }`
  );
}

/** Whether `list[method]` runs nothing but its callback, and any getters of the elements. */
function isPlainIteration(list: unknown, method: string): list is unknown[] {
  if (types.isProxy(list) || !Array.isArray(list) || getPrototypeOf(list) !== Array.prototype) return false;
  return (
    !Object.hasOwn(list, method) &&
    !Object.hasOwn(list, 'constructor') &&
    isBuiltIn(getOwnPropertyDescriptor(Array.prototype, method)?.value, method) &&
    getOwnPropertyDescriptor(Array.prototype, 'constructor')?.value === Array &&
    isBuiltIn(getOwnPropertyDescriptor(Array, Symbol.species)?.get, '[Symbol.species]')
  );
}

export interface Digests {
  readonly shared: string;
  readonly local: string;
}

interface Comparison {
  readonly task: number;
  /** What was compared, which differs with the modules that a call has required. */
  readonly subject: object;
  readonly digests: Digests;
}

/** Keeps the digests of a task's packages from one round of `map` or `forEach` to the next, while each round retires. */
export class AdjacentRounds {
  /** From the round before. Only its own task looks at it, and each call of that passes through `follow`. */
  #kept: Comparison | undefined;
  #latest: Comparison | undefined;
  #retired: Comparison | undefined;
  /** The task of the innermost round. */
  #running: number | undefined;
  #postponed: (() => void) | undefined;
  readonly #ids = new Map<TaskInfo, number>();
  /** The tasks whose callback has been given to other code, which may call it at any time. */
  readonly #escaped = new Set<number>();

  /** Stands round a callback that does nothing but call `task`. */
  follow<Result>(
    task: number,
    list: unknown,
    method: string,
    callback: (...given: unknown[]) => Result,
  ): typeof callback {
    if (!isPlainIteration(list, method)) this.#escaped.add(task);
    if (this.#escaped.has(task)) return callback;
    let kept: Comparison | undefined;
    // An element that a round adds gets no round of its own.
    const { length } = list as unknown[];
    return (element, index, whole) => {
      const outer = this.#running;
      let isAdjacent = false;
      this.#running = task;
      this.#kept = kept;
      this.#retired = undefined;
      try {
        const result = callback(element, index, whole);
        const after = (index as number) + 1;
        const next = after < length ? getOwnPropertyDescriptor(list as unknown[], after) : undefined;
        isAdjacent = next !== undefined && 'value' in next && !this.#escaped.has(task);
        return result;
      } finally {
        const retired = this.#retired as Comparison | undefined;
        kept = isAdjacent && retired?.task === task ? retired : undefined;
        this.#kept = this.#retired = undefined;
        this.#running = outer;
        if (!isAdjacent) this.#catchUp();
      }
    };
  }

  /** `look` is due after a call of `task` in place. One does for adjacent rounds, so it may wait until they end. */
  afterRounds(task: TaskInfo, look: () => void): void {
    const id = this.#ids.get(task);
    if (id !== undefined && id === this.#running && !this.#escaped.has(id)) this.#postponed = look;
    else look();
  }

  #catchUp(): void {
    const look = this.#postponed;
    this.#postponed = undefined;
    look?.();
  }

  /** `take` reads the packages. */
  digestsOf({ id, task }: ActualCall, subject: object, take: () => Digests): Digests {
    const kept = this.#kept;
    const isKept = kept?.task === id && kept.subject === subject && !this.#escaped.has(id);
    this.#ids.set(task, id);
    this.#catchUp();
    this.#latest = isKept ? kept : { task: id, subject, digests: take() };
    return this.#latest.digests;
  }

  /**
   * The call that was compared last has retired. A package may see what it has changed, the next may bring other
   * plug-ins, and printing may run code that the program has put on a stream.
   */
  noteRetired(
    { task, surroundings }: ActualCall,
    { cells, writes, plugIns }: StateClaim,
    prints = false,
  ): void {
    const changesMore =
      prints ||
      cells ||
      plugIns ||
      writes?.length ||
      task.stores ||
      task.assigns.length > 0 ||
      surroundings?.setters?.length;
    this.#retired = changesMore ? undefined : this.#latest;
  }
}
