import timers from 'node:timers';
import { type Invocation, type OperationName, type OperationResult, perform } from './operations.js';
import type { Scope } from './scope.js';

// Taken before the thread's timers are guarded.
const { setImmediate } = timers;

let reports = false;

/** Whether the immediate that is being set stands for I/O. */
export function isReporting(): boolean {
  return reports;
}

/** The work is done at once, but reported in a later turn of the event loop, as the real functions do. */
function report(scope: Scope, name: OperationName, deliver: () => void): void {
  // A stream closes its descriptor after 'finish', which is all that many tasks wait for.
  const weight = name === 'close' ? 0 : 1;
  scope.pending += weight;
  reports = true;
  setImmediate(() => {
    scope.pending -= weight;
    deliver();
  });
  reports = false;
}

export function performLater(name: OperationName, invocation: Invocation, args: unknown[]): Promise<unknown> {
  const outcome = perform(name, invocation, args);
  return new Promise((resolve, reject) => {
    report(invocation.scope, name, () => (outcome.error ? reject(outcome.error) : resolve(outcome.value)));
  });
}

/** The sync arguments for `read(fd)`, `read(fd, options)` and the forms that have a buffer. */
export function readArguments([fd, first, ...rest]: unknown[]): unknown[] {
  if (ArrayBuffer.isView(first)) return [fd, first, ...rest];
  const { buffer = Buffer.alloc(16384), ...options } = (first ?? {}) as { buffer?: unknown };
  return [fd, buffer, options];
}

function callbackArguments(name: OperationName, outcome: OperationResult, args: unknown[]): unknown[] {
  if (outcome.error) {
    outcome.error.stack = `Error: ${outcome.error.message}`; // No JavaScript is running when the real one is made.
    return [outcome.error];
  }
  if (name === 'exists') return [outcome.value];
  if (/^(read|write)v?$/.test(name)) return [null, outcome.value, args[1]];
  return outcome.value === undefined ? [null] : [null, outcome.value];
}

export function performWithCallback(
  name: OperationName,
  invocation: Invocation,
  given: unknown[],
  callback: (...results: unknown[]) => void,
): void {
  const args = name === 'read' ? readArguments(given) : given;
  const outcome = perform(name, invocation, args);
  const deliver = (last: OperationResult): void => {
    const results = callbackArguments(name, last, args);
    report(invocation.scope, name, () => callback(...results));
  };
  if (!outcome.error && outcome.value instanceof Promise)
    void outcome.value.then((value: unknown) => deliver({ value }));
  else deliver(outcome);
}
