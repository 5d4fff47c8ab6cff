import type { TaskInfo } from '../manifest.js';
import { copyBytes } from '../shared/span-plan.js';
import { Block } from '../values/blocks/block.js';
import { CannotTravel, isObject, NONE, sameValues } from '../values/codec/state.js';
import { encodeContents } from '../values/stores/contents.js';
import { cutStores, HIDDEN, needsContents, Trust, type Cut, type Target } from '../values/stores/cut.js';
import type { ScoutApi } from './api.js';
import { Future, UNKNOWN } from './future.js';

/** What a task's calls are told to expect in a store that they read. */
interface Expectation {
  readonly task: TaskInfo;
  readonly block: Block;
  /** The primitive inputs of the first of those calls. */
  readonly first: readonly unknown[];
}

export interface IssuedCut extends Cut {
  /** What the call is to expect in the stores that it reads. */
  readonly contents?: readonly Block[];
}

/** For a task with stores. A member has no blocks, and makes no other changes beside its logs. */
export function mayJoinFrame({ stores, assigns, isAsync }: TaskInfo, cut: IssuedCut | undefined): boolean {
  if (cut === undefined) return assigns.length === 0;
  return cut.contents === undefined && stores!.otherWrites.length === 0 && !isAsync;
}

/** Cuts the stores out of one epoch's calls. The scout does not follow their updates, and so no longer knows those stores. */
export class EpochStores {
  readonly #api: ScoutApi;
  readonly #trust: readonly Trust[];
  readonly #expectations = new Map<unknown, Expectation>();
  readonly #lost = new WeakSet<object>();

  /** `trust` is by task. */
  constructor(api: ScoutApi, trust: readonly Trust[]) {
    this.#api = api;
    this.#trust = trust;
  }

  cut(id: number, task: TaskInfo, inputs: readonly unknown[]): IssuedCut | undefined {
    const cut = cutStores(task, inputs, this.#trust[id] ?? Trust.Full, this.#api, this.#resolve);
    if (cut === undefined) return undefined;
    const contents: Block[] = [];
    for (const target of cut.targets) {
      if (needsContents(target.form))
        contents.push(this.#contentsOf(target.value as object, task, cut.inputs));
      this.#lose(target);
    }
    return contents.length > 0 ? { ...cut, contents } : cut;
  }

  close(): void {
    for (const { block } of this.#expectations.values()) block.release();
    this.#expectations.clear();
  }

  readonly #resolve = (found: unknown, keys?: readonly string[]): unknown => {
    const api = this.#api;
    const known = Future.peek(found);
    if (Future.is(known) && Future.sourceOf(known).stage === 'failed') return HIDDEN;
    return this.#await(() => {
      for (const key of keys ?? NONE) api.read(found, key);
      return found;
    });
  };

  /** Only a new epoch can know what this one has lost. */
  #await(compute: () => unknown): unknown {
    try {
      return this.#api.settle(compute);
    } catch (error) {
      this.#api.missed(error);
      return this.#api.stop();
    }
  }

  #lose({ plan, value, holder, key }: Target): void {
    if (plan.kind === 'cell') {
      if (holder && Object.hasOwn(holder, key)) Reflect.set(holder, key, UNKNOWN);
    } else if (isObject(value) && !this.#lost.has(value)) {
      this.#lost.add(value);
      this.#api.epoch.lose(value);
    }
  }

  #contentsOf(store: object, task: TaskInfo, inputs: readonly unknown[]): Block {
    const known = this.#expectations.get(store);
    const scalars = inputs.filter((input) => !isObject(input));
    // Another task, or the first call over again, is likely to read what has been written since.
    if (known)
      return known.task === task && !sameValues(known.first, scalars) ? known.block : this.#api.stop();
    const bytes = this.#bytesOf(store);
    const { arena } = this.#api.epoch.board;
    const block = new Block(arena, Math.max(1, bytes.length));
    copyBytes(bytes, arena.buffer, block.at);
    this.#expectations.set(store, { task, block, first: scalars });
    return block;
  }

  #bytesOf(store: object): Uint8Array {
    const api = this.#api;
    if (ArrayBuffer.isView(store)) return encodeContents(this.#await(() => api.read(store)) as object, api);
    // A table refuses this, and the main program then sends the container itself.
    const checkNew = (objects: readonly object[]): void => {
      for (const object of objects) if (api.tables?.has(object)) Reflect.ownKeys(object);
    };
    return this.#await(() => {
      api.whole(store);
      try {
        return encodeContents(store, api, checkNew);
      } catch (error) {
        if (!(error instanceof CannotTravel)) throw error;
        return UNKNOWN;
      }
    }) as Uint8Array;
  }
}
