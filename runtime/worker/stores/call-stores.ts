import { abandon, ABANDONED } from '../../effects/io/abandon.js';
import { UNASSIGNED, type TaskInfo } from '../../manifest.js';
import type { Arena } from '../../shared/arena.js';
import type { StorePlan } from '../../stores.js';
import type { BlockReference } from '../../values/blocks/references.js';
import { applyOutcome, type Graph } from '../../values/codec/index.js';
import { lineageById } from '../../values/codec/prototypes.js';
import { NONE } from '../../values/codec/state.js';
import type { Realm } from '../../values/realm.js';
import { Form, isCut, swapPart, Trust } from '../../values/stores/cut.js';
import type { WorkerApi } from '../api.js';
import { mayBeOurDoing } from '../own-errors.js';
import { Elements } from './elements.js';
import { Shadow } from './shadow.js';
import { Entries } from './entries.js';
import { Allowance, Journal } from './journal.js';
import { giveUp, StandIn } from './stand-in.js';

interface Cell {
  readonly holder: object;
  readonly key: string;
  readonly journal: Journal;
}

const shadows = new Map<StorePlan, Shadow>();
const arrays = new Map<StorePlan, { block: number; array: unknown[] }>();
/** The properties that are stores of the running call. */
let cells: readonly Cell[] = NONE;

/** What the task module calls `$ss.stores`. */
export const stores = {
  StandIn,

  /** It does not read the property, which may be a getter of some other object. */
  cell(holder: unknown, key: string): Journal | undefined {
    for (let i = 0; i < cells.length; i++)
      if (cells[i].holder === holder && cells[i].key === key) return cells[i].journal;
    return undefined;
  },
};

function partsOf(object: object): object[] {
  return ArrayBuffer.isView(object) ? [object, object.buffer] : [object];
}

/** What a call that travels alone has besides its inputs. */
export interface StoreSupplies {
  readonly arena: Arena;
  /** With the contents that the scout expects. */
  readonly blocks: readonly BlockReference[];
  /** All else that the call has seen so far. */
  readonly seen: () => Graph;
}

let supplies: StoreSupplies | undefined;
/** The objects that the logs of the latest call describe, and their buffers. */
let claimed: Set<object> | undefined;

/** For the call that is prepared next. */
export function supplyStores(given: StoreSupplies): void {
  supplies = given;
}

/** For the objects that are new in an outcome. They would not be the same as those in its logs. */
export function refuseClaimed(objects: readonly object[]): void {
  if (claimed && objects.some((object) => partsOf(object).some((part) => claimed!.has(part)))) giveUp();
}

/** A call whose stores have been cut out gives, or throws, a list: its result or its error, and then their logs. */
export function withStores(
  task: TaskInfo,
  prepare: WorkerApi['tasks'][number],
  realm: Realm,
): typeof prepare {
  return (inputs) => {
    const given = supplies;
    cells = NONE;
    supplies = claimed = undefined;
    if (!isCut(task, inputs)) return prepare(inputs);
    const call = new CallStores(task, inputs, realm, given);
    const prepared = prepare(call.inputs);
    return {
      ...prepared,
      run: () => call.run(() => prepared.run()),
      runMarking: (marks) => call.run(() => prepared.runMarking!(marks)),
      assigned: task.stores!.assignsOthers
        ? () => prepared.assigned!().map((value) => (value instanceof StandIn ? UNASSIGNED : value))
        : undefined,
    };
  };
}

/** Puts stand-ins where a call's stores have been cut out, and gathers their logs. */
class CallStores {
  readonly inputs: unknown[];
  readonly #task: TaskInfo;
  readonly #realm: Realm;
  readonly #supplies: StoreSupplies | undefined;
  readonly #forms: string[];
  readonly #allowance: Allowance;
  readonly #standIns: (Journal | Elements | Entries)[] = [];
  readonly #cells: Cell[] = [];
  readonly #swapped: [holder: object, key: string, old: unknown, put: unknown][] = [];
  #blocksTaken = 0;

  constructor(task: TaskInfo, inputs: readonly unknown[], realm: Realm, given: StoreSupplies | undefined) {
    this.#task = task;
    this.#realm = realm;
    this.#supplies = given;
    this.inputs = inputs.slice();
    this.#forms = (this.inputs.pop() as string).split(' ');
    this.#allowance = new Allowance(this.#forms.shift() === String(Trust.Full));
    for (const { input, plan } of task.stores!.inputs) this.inputs[input] = this.#fill(inputs[input], plan);
    cells = this.#cells;
  }

  run(body: () => unknown): unknown {
    let result: unknown;
    try {
      result = body();
    } catch (error) {
      this.#fail(error);
    }
    if (!this.#task.isAsync) return this.#end(result);
    return (result as Promise<unknown>).then(
      (value) => this.#end(value),
      (error: unknown) => this.#fail(error),
    );
  }

  #fail(error: unknown): never {
    if (error === ABANDONED) throw error;
    if (mayBeOurDoing(error)) abandon(`throws a ${(error as Error).name}`);
    throw this.#end(error);
  }

  #end(ending: unknown): unknown[] {
    cells = NONE;
    // The inputs are left as they came.
    for (const [holder, key, old, put] of this.#swapped)
      if (swapPart(holder, key, old, this.#realm) !== put) giveUp();
    try {
      const logs = this.#standIns.map((one) =>
        one instanceof Entries ? one.end(this.#task, this.#claim) : one.end(),
      );
      return [ending, ...logs];
    } catch {
      return giveUp();
    }
  }

  readonly #claim = (objects: readonly object[]): void => {
    if (objects.length === 0) return;
    const seen = this.#supplies!.seen();
    refuseClaimed(objects);
    for (const part of objects.flatMap(partsOf))
      (claimed ??= new Set()).add(seen.block?.holds(part) ? giveUp() : part);
    refuseClaimed(seen.objects);
  };

  #nextBlock(): Uint8Array {
    const { arena, blocks } = this.#supplies!;
    const { at, length } = blocks[this.#blocksTaken++];
    return arena.view(at, length);
  }

  #fill(found: unknown, plan: StorePlan): unknown {
    if (plan.kind !== 'holder') {
      this.#standIns.push(this.#standInFor(plan, this.#forms.shift()!));
      return this.#standIns.at(-1);
    }
    const holder = (found ?? Object.fromEntries(plan.parts.map(([key]) => [key, undefined]))) as object;
    for (const [key, part] of plan.parts) {
      const old = swapPart(holder, key, undefined, this.#realm);
      const standIn = this.#fill(old, part);
      if (part.kind === 'cell') this.#cells.push({ holder, key, journal: standIn as Journal });
      else swapPart(holder, key, standIn, this.#realm);
      this.#swapped.push([holder, key, old, part.kind === 'cell' ? undefined : standIn]);
    }
    return holder;
  }

  #standInFor(plan: StorePlan, form: string): Journal | Elements | Entries {
    if (form === (Form.Journal as string)) return new Journal(this.#allowance, plan.kind === 'cell');
    if (form === (Form.Entries as string))
      return new Entries(this.#expectedArray(plan), this.#allowance, this.#realm);
    let shadow = shadows.get(plan);
    if (shadow?.form === form) shadow.clear();
    else {
      const [id, bytes] = form.slice(1).split(',').map(Number);
      shadows.set(plan, (shadow = new Shadow(form, lineageById(id, this.#realm).view!, bytes)));
    }
    const block = form.startsWith(Form.ReadElements) ? this.#nextBlock() : undefined;
    const expected = block && shadow.type.create(block.buffer, block.byteOffset, shadow.data.byteLength);
    return new Elements(shadow, expected as Float64Array | undefined, this.#allowance);
  }

  #expectedArray(plan: StorePlan): unknown[] {
    const { number } = this.#supplies!.blocks[this.#blocksTaken];
    const bytes = this.#nextBlock();
    if (arrays.get(plan)?.block !== number) {
      const [array] = applyOutcome(bytes, { objects: NONE, spans: NONE }, this.#realm);
      arrays.set(plan, { block: number, array: array as unknown[] });
    }
    return arrays.get(plan)!.array;
  }
}
