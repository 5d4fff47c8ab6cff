// Finds the work that a task has scheduled and not waited for. An async hook sees every kind of it,
// and costs nothing while a task only computes.

import asyncHooks from 'node:async_hooks';
import { clearImmediate, clearTimeout, setImmediate, setTimeout } from 'node:timers';
import { inspect } from 'node:util';
import { abandon, isAbandoned, markAbandoned } from './abandon.js';
import { hadOutsideEffect } from './turn.js';

// Taken before the guards.
const { createHook, executionAsyncId, executionAsyncResource } = asyncHooks;

const OWNER = Symbol('task');

/** The members by which Node's resources show that they will call back. */
interface Resource {
  /** The number of the task that it descends from. */
  [OWNER]?: number;
  _destroyed?: boolean;
  hasRef?(): boolean;
  unref?(): void;
  oncomplete?: unknown;
  ondone?: unknown;
  buffer?: unknown;
  reading?: boolean;
  _repeat?: number | null;
  _onTimeout?(...values: unknown[]): void;
  _timerArgs?: unknown[];
}

interface Work {
  readonly type: string;
  readonly resource: Resource;
  /** For a promise's callback, the id of that promise. */
  readonly parent: number | undefined;
  ran: boolean;
}

const FIRST_SWEEP = 4096;
/** How long Node is given to close what an async task has used: so many turns, and then so many milliseconds. */
const CLOSING_TURNS = 8;
const CLOSING_MS = 20;
/** The same for a task that has had an outside effect, which may not have read all of a response. */
const PATIENT_CLOSING_MS = 2000;

const PROMPT = new Set(['TickObject', 'Microtask', 'PROMISE', 'Immediate']);

const works = new Map<number, Work>();
let sweepAt = FIRST_SWEEP;
let taskNumber = 0;
let phase: 'idle' | 'setUp' | 'running' | 'closing' = 'idle';
let madePromises = false;
let printedLate = false;
let isOwnWork = false;
let sparedTimers: (() => void)[] = [];
let interruptListener: (() => void) | undefined;

const isTimer = ({ type }: Work) => type === 'Timeout' || type === 'Immediate';

function willRun(work: Work): boolean {
  const { type, resource, parent, ran } = work;
  if (isTimer(work)) return !resource._destroyed;
  if (type === 'PROMISE') return !ran && parent !== undefined && !works.has(parent);
  if (type === 'TickObject' || type === 'Microtask' || type === 'FSREQPROMISE') return !ran;
  if (type === 'ZLIB') return Boolean(resource.buffer);
  if (resource.hasRef) return resource.hasRef();
  // The synchronous forms of `crypto` make requests too, but give them no callback.
  return !ran && Boolean(resource.oncomplete ?? resource.ondone);
}

/** Forgets finished work. The newest may not have been given its callback yet. */
function sweep(): void {
  let older = works.size / 2;
  for (const [id, work] of works) {
    if (older-- <= 0) break;
    const mayRunLater = work.type === 'PROMISE' ? !work.ran : willRun(work);
    if (!mayRunLater) works.delete(id);
  }
  sweepAt = Math.max(FIRST_SWEEP, works.size * 2);
}

function currentOwner(): number {
  return (executionAsyncResource() as Resource)[OWNER] ?? taskNumber;
}

function init(id: number, type: string, triggerId: number, resource: Resource): void {
  if (phase === 'idle' || isOwnWork) return;
  if ((resource[OWNER] = currentOwner()) !== taskNumber) return;
  if (type === 'PROMISE') madePromises = true;
  if (works.size >= sweepAt) sweep();
  works.set(id, {
    type,
    resource,
    parent: triggerId === executionAsyncId() ? undefined : triggerId,
    ran: false,
  });
}

function before(id: number): void {
  const work = works.get(id);
  if (work) work.ran = true;
}

function interrupt(reason: string): void {
  markAbandoned(reason);
  interruptListener?.();
}

/** An error from a callback, which would end this thread, abandons the running code instead. */
export function containErrors(): void {
  process.on('uncaughtException', () => interrupt('throws from a callback'));
  process.on('unhandledRejection', () => interrupt('leaves a rejection unhandled'));
}

export function watchLeftovers(): void {
  createHook({ init, before, promiseResolve: (id) => works.delete(id) }).enable();
  // The hook marks each promise with properties that would be printed.
  Reflect.defineProperty(Promise.prototype, inspect.custom, { value: () => abandon('prints a promise') });
}

/** The listener hears of an uncaught error, after which an async task may never settle. */
export function onInterrupt(listener: (() => void) | undefined): void {
  interruptListener = listener;
}

export function isInTask(): boolean {
  return phase !== 'idle' && phase !== 'setUp';
}

/** For what packages may do as they load, since the main thread has loaded them too. */
export function abandonInTask(reason: string): void {
  if (isInTask()) abandon(reason);
}

export function startWatch(): void {
  if (phase !== 'idle') endWatch([...works.values()].filter(willRun));
  phase = 'running';
  madePromises = printedLate = false;
  (executionAsyncResource() as Resource)[OWNER] = ++taskNumber;
}

/** A setting may do what loading does, but what it leaves behind must not run as a part of a later call. */
export function startSetUpWatch(): void {
  startWatch();
  phase = 'setUp';
}

export function hasSetUpWork(): boolean {
  return [...works.values()].some(willRun);
}

export function endSetUpWatch(): void {
  endWatch([...works.values()].filter(willRun));
}

/** Whether the code that is printing belongs to the task that is running. */
export function admitOutput(): boolean {
  // Between tasks, only leftovers and the loading of modules can print.
  if (phase === 'idle') return taskNumber === 0;
  if (phase === 'setUp') return false;
  if (phase === 'closing') printedLate = true;
  if (currentOwner() === taskNumber) return true;
  markAbandoned('ran beside work that an earlier task left behind');
  return false;
}

function cancel({ type, resource }: Work): void {
  if (type === 'Timeout') clearTimeout(resource as NodeJS.Timeout);
  else if (type === 'Immediate') clearImmediate(resource as NodeJS.Immediate);
  else resource.unref?.();
}

function endWatch(left: readonly Work[]): boolean {
  phase = 'idle';
  works.clear();
  left.forEach(cancel);
  return left.length > 0;
}

/** If the running task has left callbacks that need wait for nothing, and no other work: whether a promise has one. */
export function leftCallbacks(): { ofPromise: boolean } | undefined {
  if (works.size === 0) return undefined;
  const types = [...works.values()].filter(willRun).map(({ type }) => type);
  const arePrompt = types.length > 0 && types.every((type) => PROMPT.has(type));
  return arePrompt ? { ofPromise: types.includes('PROMISE') } : undefined;
}

/** Ends the task at once. Says whether anything of it would run later. */
export function stopWatch(): boolean {
  if (phase === 'setUp') return false;
  if (works.size === 0 && !madePromises) {
    phase = 'idle';
    return false;
  }
  const left = endWatch([...works.values()].filter(willRun));
  // Node would report an unhandled rejection only after the outcome has been sent.
  if (madePromises && !left) (process as unknown as { _tickCallback(): void })._tickCallback();
  return left;
}

/** What the runtime schedules in `action` is no work of the task's. */
export function apartFromTask<Result>(action: () => Result): Result {
  const outer = isOwnWork;
  isOwnWork = true;
  try {
    return action();
  } finally {
    isOwnWork = outer;
  }
}

export function nextTurn(wait: boolean): Promise<void> {
  return apartFromTask(
    () => new Promise((resolve) => (wait ? setTimeout(resolve, 1) : setImmediate(resolve))),
  );
}

/** Idle connections keep timers that do not hold the process, and those are no work of the task's. */
function holdsProcess(work: Work): boolean {
  const { type, resource } = work;
  // A connection stops reading once nobody takes what it has read.
  if (type === 'PROMISE' || (type === 'TCPWRAP' && resource.reading === false)) return false;
  return willRun(work) && (!isTimer(work) || resource.hasRef!());
}

const isSingleTimeout = ({ type, resource }: Work): boolean => type === 'Timeout' && !resource._repeat;

/** Ends an async task, once the streams and sockets that it used have had time to close. */
export async function stopWatchAfterClosing(): Promise<boolean> {
  if (phase === 'setUp') return false;
  phase = 'closing';
  const mustRetire = hadOutsideEffect() && !isAbandoned();
  const findLeft = (): Work[] => {
    const found = [...works.values()].filter(holdsProcess);
    for (const work of mustRetire ? found.filter(isSingleTimeout) : []) {
      const { resource } = work;
      sparedTimers.push(resource._onTimeout!.bind(resource, ...(resource._timerArgs ?? [])));
      cancel(work);
    }
    return found.filter(holdsProcess);
  };
  const turns = CLOSING_TURNS + (mustRetire ? PATIENT_CLOSING_MS : CLOSING_MS);
  sparedTimers = [];
  let left = findLeft();
  for (let turn = 0; turn < turns && !left.some(({ type }) => type === 'Timeout'); turn++) {
    await nextTurn(turn >= CLOSING_TURNS);
    left = findLeft();
    if (left.length === 0) break;
  }
  return endWatch(left) || printedLate;
}

/** Whether the task that has just ended has left timers that were not held against it. */
export function hasSparedTimers(): boolean {
  return sparedTimers.length > 0;
}

export function takeSparedTimers(): (() => void)[] {
  return sparedTimers.splice(0);
}
