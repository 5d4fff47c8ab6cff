// Native code cannot be watched, so each call into it counts as an outside effect, unless declared files account for it.
import { createHook as createAnyHook } from 'node:async_hooks';
import { setTimeout } from 'node:timers/promises';
import { abandon, isAbandoned } from './abandon.js';
import { effectOfAddOn, knownAddOn, type KnownAddOn } from './known-add-ons.js';
import { mayHaveOutsideEffects, mayLoadAddOns, outsideEffect, type EffectKind } from './turn.js';

/** Keeps the thread from being ended, which would abort the process while an add-on or the inspector works on it. */
export interface ThreadLock {
  /** Gives false if the thread is about to be ended. A call that has been stopped may still take it briefly. */
  acquire(isBrief?: boolean): boolean;
  release(): void;
}

/** An add-on that this thread has loaded. */
export interface AddOn {
  readonly known: KnownAddOn | undefined;
  readonly effect: EffectKind;
  /** Of the functions that it exports. */
  readonly names: ReadonlyMap<unknown, string>;
}

/** One call into an add-on. */
export interface NativeCall {
  readonly addOn: AddOn;
  readonly name: string | undefined;
  readonly receiver: unknown;
  readonly values: readonly unknown[];
  readonly invoke: (values: readonly unknown[]) => unknown;
}

/** What the files of the running call mean for native code. */
export interface NativeFileView {
  /** Abandons the call if native code would see other files than the call should. */
  admit(): void;
  /** Makes a native call that the declared files account for, and otherwise gives undefined. */
  run(call: NativeCall): { result: unknown } | undefined;
}

const ADD_ON = 'uses a native add-on';
const POLL_MS = 5;
const LONGEST_DRAIN_MS = 5000;

// Taken before the guards.
const createHook = createAnyHook;

const guardedValues = new WeakMap<object, unknown>();
/** By prototype, the guarded forms of the methods that cannot be replaced there. */
const fixedMethods = new WeakMap<object, PropertyDescriptorMap>();
/** The work that add-ons have queued, and that has not called back yet. */
const pending = new Map<number, string>();
/** The types of those resources that have turned out to be listeners, which may never call back. */
const listenerTypes = new Set<string>();
/** The one whose exports are being guarded. */
let loading: AddOn;
let admitsUnknown = false;
let depth = 0;
let isHooked = false;
let isRemote = false;
let isHostChosen = false;
let lock: ThreadLock | undefined;
let fileView: NativeFileView | undefined;

export function setThreadLock(next: ThreadLock): void {
  lock = next;
}

export function setNativeFileView(view: NativeFileView): void {
  fileView = view;
}

/** This thread's disk is not the master's, so native code may run only for a task that has chosen its host. */
export function markRemote(): void {
  isRemote = true;
}

/**
 * Loading an add-on again may reset what it keeps for the whole process, and leaves out what it keeps for each thread. So an
 * unknown one needs a tag, and a program that has not used its package outside the tasks with such tags.
 */
export function admitUnknownAddOns(isAdmitted: boolean): void {
  admitsUnknown = isAdmitted;
}

export function setHostChosen(isChosen: boolean): void {
  isHostChosen = isChosen;
}

/** Whether what goes round the view would meet a machine that the task has not asked for. */
export function isOnStrangeHost(): boolean {
  return isRemote && !isHostChosen;
}

/** As `outsideEffect`, for one that goes round the view of the files. */
export function nativeEffect(what: string, kind?: EffectKind): void {
  if (mayHaveOutsideEffects()) {
    if (isOnStrangeHost()) abandon(`${what}, which would see the files of another machine`);
    fileView?.admit();
  }
  outsideEffect(what, kind);
}

export function hasNativeWork(): boolean {
  return pending.size > 0;
}

/** Lets the work that a call has left with add-ons come to its end. */
export async function drainNativeWork(): Promise<void> {
  const isWorking = (): boolean => [...pending.values()].some((type) => !listenerTypes.has(type));
  for (let waited = 0; waited < LONGEST_DRAIN_MS && isWorking(); waited += POLL_MS) await setTimeout(POLL_MS);
  for (const type of pending.values()) listenerTypes.add(type);
  pending.clear();
  releaseIfIdle();
}

/** For the runtime's own use of native code that cannot be interrupted. It is left out if the thread is about to be ended. */
export function uninterrupted(action: () => void): void {
  if (lock?.acquire(true) === false) return;
  try {
    action();
  } finally {
    releaseIfIdle();
  }
}

function releaseIfIdle(): void {
  if (depth === 0 && pending.size === 0) lock?.release();
}

function watchQueuedWork(): void {
  isHooked = true;
  const { asyncWrapProviders } = process.getBuiltinModule('node:async_hooks') as {
    asyncWrapProviders?: object;
  };
  const nodesOwn = new Set([
    ...Object.keys(asyncWrapProviders!),
    'Timeout',
    'Immediate',
    'TickObject',
    'Microtask',
  ]);
  createHook({
    init(id, type) {
      if (depth > 0 && !mayLoadAddOns() && !nodesOwn.has(type)) pending.set(id, type);
    },
    after(id) {
      if (pending.delete(id)) releaseIfIdle();
    },
  }).enable();
}

/** The main thread has loaded the package already, and has had whatever effects that has. */
function callWhileLoading({ addOn: { known }, name = '', values, invoke }: NativeCall): unknown {
  if (known?.questions?.includes(name)) return invoke(values);
  return known?.settings?.includes(name) ? invoke([]) : abandon('calls a native add-on as it loads');
}

function callNative(native: NativeCall): unknown {
  const call = { ...native, invoke: (values: readonly unknown[]) => runNative(() => native.invoke(values)) };
  if (mayLoadAddOns()) return callWhileLoading(call);
  const done = isOnStrangeHost() || isAbandoned() ? undefined : fileView?.run(call);
  if (done) return done.result;
  nativeEffect(ADD_ON, call.addOn.effect);
  return call.invoke(call.values);
}

function runNative<Result>(action: () => Result): Result {
  if (lock?.acquire() === false) abandon('was stopped');
  depth++;
  try {
    return guardInstance(action());
  } finally {
    depth--;
    releaseIfIdle();
  }
}

function guardInstance<Value>(value: Value): Value {
  if (typeof value !== 'object' || value === null) return value;
  const shadowed = new Set<string | symbol>();
  for (let holder: object | null = value; holder !== null; holder = Reflect.getPrototypeOf(holder)) {
    const methods = fixedMethods.get(holder);
    if (methods === undefined) continue;
    for (let above: object = value; above !== holder; above = Reflect.getPrototypeOf(above)!)
      for (const key of Reflect.ownKeys(above)) shadowed.add(key);
    for (const key of Reflect.ownKeys(methods))
      if (!shadowed.has(key)) Reflect.defineProperty(value, key, { ...methods[key], enumerable: false });
  }
  return value;
}

function guardProperty(property: PropertyDescriptor): PropertyDescriptor {
  const guarded: Record<string, unknown> = { ...property };
  for (const part of ['value', 'get', 'set']) if (part in guarded) guarded[part] = guardExport(guarded[part]);
  return guarded;
}

function copyGuarded(original: object, copy: object, except: readonly (string | symbol)[] = []): void {
  for (const key of Reflect.ownKeys(original)) {
    if (!except.includes(key))
      Reflect.defineProperty(copy, key, guardProperty(Reflect.getOwnPropertyDescriptor(original, key)!));
  }
}

function guardPrototype(prototype: object | null): void {
  if (prototype === null || prototype === Object.prototype || guardedValues.has(prototype)) return;
  guardedValues.set(prototype, prototype);
  const fixed: PropertyDescriptorMap = {};
  for (const key of Reflect.ownKeys(prototype)) {
    const guarded = guardProperty(Reflect.getOwnPropertyDescriptor(prototype, key)!);
    if (!Reflect.defineProperty(prototype, key, guarded)) fixed[key] = guarded;
  }
  if (Reflect.ownKeys(fixed).length > 0) fixedMethods.set(prototype, fixed);
}

function guardFunction(original: Function): Function {
  // A proxy of the original could not stand in for its fixed members.
  const shell = function (): void {};
  const addOn = loading;
  const name = addOn.names.get(original);
  const guarded: Function = new Proxy(shell, {
    apply: (_, receiver, values) =>
      callNative({
        addOn,
        name,
        receiver,
        values,
        invoke: (given) => Reflect.apply(original, receiver, given),
      }),
    construct(_, values, target) {
      const invoke = (given: readonly unknown[]): unknown =>
        Reflect.construct(original, given, target === guarded ? original : target);
      return callNative({ addOn, name, receiver: undefined, values, invoke }) as object;
    },
  });
  guardedValues.set(original, guarded);
  copyGuarded(original, shell, ['prototype', 'arguments', 'caller']);
  if (original.prototype) guardPrototype((shell.prototype = original.prototype as object));
  return guarded;
}

/** Gives a copy, since the members of an add-on's exports are often fixed. */
function guardExport(value: unknown): unknown {
  if (typeof value !== 'function' && (typeof value !== 'object' || value === null)) return value;
  if (guardedValues.has(value)) return guardedValues.get(value);
  if (typeof value === 'function') return guardFunction(value);
  const prototype = Reflect.getPrototypeOf(value);
  if (prototype !== Object.prototype && prototype !== null) return value;
  const copy = Object.create(prototype) as object;
  guardedValues.set(value, copy);
  copyGuarded(value, copy);
  return copy;
}

function namesOf(exports: unknown): Map<unknown, string> {
  const members = Object.entries(Object.getOwnPropertyDescriptors(Object(exports)));
  return new Map(members.map(([name, { value }]) => [value, name]));
}

export function guardAddOns(): void {
  const dlopen = process.dlopen.bind(process);
  process.dlopen = (module, ...rest) => {
    const known = knownAddOn(rest[0]);
    if (!mayLoadAddOns()) nativeEffect(ADD_ON, 'computation');
    // Only as a root loads are its settings spared, and another process does not have the program's.
    if (known?.settings && !mayLoadAddOns()) abandon('loads a native add-on that has settings');
    if ((known === undefined || (isRemote && known.settings)) && !admitsUnknown)
      abandon(`${ADD_ON} that may have settings`);
    runNative(() => dlopen(module, ...rest));
    if (!isHooked) watchQueuedWork();
    const loaded = module as { exports: unknown };
    loading = { known, effect: effectOfAddOn(rest[0]), names: namesOf(loaded.exports) };
    loaded.exports = guardExport(loaded.exports);
  };
}
