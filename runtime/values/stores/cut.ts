// The scout and the main program take a call's stores out of its inputs in the same way, so that their bytes agree.
import { types } from 'node:util';
import type { ExpectedWrite, TaskInfo } from '../../manifest.js';
import type { CellPlan, ContainerPlan, HolderPlan, StorePlan } from '../../stores.js';
import { createObject, finishObject } from '../codec/build.js';
import { captureState } from '../codec/capture.js';
import { bareViewId } from '../codec/flat.js';
import { typedArray, typedArrayTag } from '../codec/intrinsics.js';
import { lineageOf } from '../codec/prototypes.js';
import { CannotTravel, isObject, sameState, type State } from '../codec/state.js';
import type { Realm } from '../realm.js';

/** How far the program still trusts a task's stores. */
export const enum Trust {
  Full,
  /** Calls have added to the same elements, or integers to what is none. Every operand is logged. */
  Ordered,
  /** The stores travel as ordinary inputs. */
  None,
}

/** What stands for a store on a worker. A typed array's form goes on with its prototype and its length in bytes. */
export const enum Form {
  Journal = 'j',
  Elements = 'e',
  /** These two come with a block of the contents that the scout expects. */
  ReadElements = 'r',
  Entries = 'a',
}

/** One store of one call. */
export interface Target {
  readonly plan: CellPlan | ContainerPlan;
  readonly form: string;
  readonly value: unknown;
  /** Absent for a variable. */
  readonly holder: object | undefined;
  readonly key: string;
}

export interface Cut {
  /** With one more at the end, which gives the trust and the forms. */
  readonly inputs: unknown[];
  readonly targets: readonly Target[];
  /** The real objects for which the inputs have copies, or nothing. */
  readonly holders: readonly object[];
  readonly realm: Realm;
}

/** Stands for a value that the scout does not know. */
export const HIDDEN = Symbol('hidden');

/** Gives the value that `found` stands for, or `HIDDEN`. Its properties under `keys` are about to be read. */
export type Resolver = (found: unknown, keys?: readonly string[]) => unknown;

/** A worker makes up such a holder. */
export function isBare({ parts, others }: HolderPlan): boolean {
  return (
    others.length === 0 &&
    parts.every(([key, plan]) => !key.startsWith('#') && (plan.kind !== 'holder' || isBare(plan)))
  );
}

export function isCut({ stores }: TaskInfo, inputs: readonly unknown[]): boolean {
  return stores !== undefined && inputs.length > stores.inputCount;
}

/** What the call is expected to change in the inputs that travel. */
export function writesOf(task: TaskInfo, inputs: readonly unknown[]): readonly ExpectedWrite[] {
  return isCut(task, inputs) ? task.stores!.otherWrites : task.writes;
}

export function needsContents(form: string): boolean {
  return form.startsWith(Form.ReadElements) || form.startsWith(Form.Entries);
}

const MISSING = Symbol('missing');

function fieldsWith(holder: object, key: string, realm: Realm) {
  const all = lineageOf(Reflect.getPrototypeOf(holder), realm)?.privates ?? [];
  const [fields, namesake] = all.filter(({ names }) => names.includes(key));
  return namesake ? undefined : fields;
}

/** Runs none of the program's code. */
function readPart(holder: object, key: string, realm: Realm): unknown {
  const fields = key.startsWith('#') ? fieldsWith(holder, key, realm) : undefined;
  if (fields) return fields.read(holder)[fields.names.indexOf(key)];
  const found = Reflect.getOwnPropertyDescriptor(holder, key);
  return found?.writable === undefined ? MISSING : found.value;
}

/** The part must be there, and writable. Gives its old value. */
export function swapPart(holder: object, key: string, value: unknown, realm: Realm): unknown {
  const fields = key.startsWith('#') ? fieldsWith(holder, key, realm) : undefined;
  const old = readPart(holder, key, realm);
  if (fields) fields.write(holder, fields.read(holder).with(fields.names.indexOf(key), value));
  else Reflect.set(holder, key, value);
  return old;
}

/** A large input is known by its identity, so a holder keeps its copy for as long as that is right. */
const copies = new WeakMap<HolderPlan, WeakMap<object, { state: State; copy: object }>>();

class Cutter {
  readonly targets: Target[] = [];
  readonly holders: object[] = [];
  readonly #trust: Trust;
  readonly #realm: Realm;
  readonly #resolve: Resolver;

  constructor(trust: Trust, realm: Realm, resolve: Resolver) {
    this.#trust = trust;
    this.#realm = realm;
    this.#resolve = resolve;
  }

  /** Gives what travels in place of `found`, or `MISSING` if it cannot be cut. The scout sees nothing that `isHidden`. */
  cut(found: unknown, plan: StorePlan, isHidden: boolean, holder?: object, key = ''): unknown {
    if (plan.kind === 'holder') return this.#cutHolder(found, plan, isHidden);
    const value = plan.kind === 'cell' ? found : this.#resolve(found);
    const form = plan.kind === 'cell' ? Form.Journal : this.#formOf(value, plan, isHidden);
    if (form === undefined) return MISSING;
    this.targets.push({ plan, form, value, holder, key });
    return undefined;
  }

  #formOf(value: unknown, plan: ContainerPlan, isHidden: boolean): string | undefined {
    const { reads, measures } = plan;
    if (isHidden || value === HIDDEN) return reads || measures ? undefined : Form.Journal;
    if (!isObject(value)) return undefined;
    const computes = plan.accumulates && this.#trust === Trust.Full;
    const tag = typedArrayTag(value);
    if (tag !== undefined) {
      const id = bareViewId(value, this.#realm);
      const form = reads || (computes && tag.startsWith('Float')) ? Form.ReadElements : Form.Elements;
      return id < 0 ? undefined : `${form}${id},${typedArray.byteLength(value)}`;
    }
    if (!Array.isArray(value)) return reads || measures ? undefined : Form.Journal;
    return reads || measures || computes ? Form.Entries : Form.Journal;
  }

  #cutHolder(found: unknown, plan: HolderPlan, isHidden: boolean): unknown {
    const holder = this.#resolve(found, plan.others);
    if (holder === HIDDEN) {
      const isCut = isBare(plan) && plan.parts.every(([, part]) => this.cut(HIDDEN, part, true) !== MISSING);
      return isCut ? undefined : MISSING;
    }
    if (typeof holder !== 'object' || holder === null || types.isProxy(holder)) return MISSING;
    isHidden ||= lineageOf(Reflect.getPrototypeOf(holder), this.#realm) === undefined;
    this.holders.push(holder);
    const parts = new Map<unknown, unknown>();
    for (const [key, part] of plan.parts) {
      const value = readPart(holder, key, this.#realm);
      const left = value === MISSING ? MISSING : this.cut(value, part, isHidden, holder, key);
      if (left === MISSING) return MISSING;
      parts.set(key, left);
    }
    return isBare(plan) ? undefined : this.#copy(holder, plan, parts);
  }

  #copy(holder: object, plan: HolderPlan, parts: ReadonlyMap<unknown, unknown>): unknown {
    const realm = this.#realm;
    const state = captureState(holder, realm, [...plan.others, ...plan.parts.map(([key]) => key)]);
    // Where it is needed whole, a getter could look at the parts that are cut out.
    if (state.only === undefined) return MISSING;
    const pick = (key: unknown, value: unknown): unknown => (parts.has(key) ? parts.get(key) : value);
    const names = lineageOf(Reflect.getPrototypeOf(holder), realm)!.privates.flatMap(({ names }) => names);
    state.values = state.values.map((value, i) => pick(state.keys[i], value));
    state.privates = state.privates.map((value, i) => pick(names[i], value));
    state.locks = 0;
    state.attributes = state.only = undefined;
    if (!copies.has(plan)) copies.set(plan, new WeakMap());
    const last = copies.get(plan)!.get(holder);
    if (last && sameState(last.state, state)) return last.copy;
    const copy = createObject(state, realm);
    finishObject(copy, state, realm);
    copies.get(plan)!.set(holder, { state, copy });
    return copy;
  }
}

/** Undefined unless they can all be cut out. */
export function cutStores(
  { stores, splitting }: TaskInfo,
  whole: readonly unknown[],
  trust: Trust,
  realm: Realm,
  resolve: Resolver = (found) => found,
): Cut | undefined {
  if (trust === Trust.None || splitting?.takesBack === 'all') return undefined;
  const cutter = new Cutter(trust, realm, resolve);
  const inputs = whole.slice();
  try {
    for (const { input, plan } of stores!.inputs)
      if ((inputs[input] = cutter.cut(whole[input], plan, false)) === MISSING) return undefined;
  } catch (error) {
    // An object may have a prototype without its private fields.
    if (error instanceof CannotTravel || error instanceof TypeError) return undefined;
    throw error;
  }
  const { targets, holders } = cutter;
  let forms = String(trust);
  for (const { form } of targets) forms += ` ${form}`;
  inputs.push(forms);
  return { inputs, targets, holders, realm };
}
