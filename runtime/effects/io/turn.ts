// An outside effect cannot be checked or thrown away, so it must happen in the call's turn, and once.
import { AsyncLocalStorage } from 'node:async_hooks';
import { abandon, isAbandoned } from './abandon.js';

interface Permit {
  isValid: boolean;
  readonly admitsRequest: (() => boolean) | undefined;
}

/** Work that a call leaves behind runs beside later calls, and must not act under their permits. */
const permits = new AsyncLocalStorage<Permit | undefined>();
// Taken before the guards.
const enterPermit = permits.enterWith.bind(permits);
const inheritedPermit = permits.getStore.bind(permits);

let permit: Permit | undefined;
let areAddOnsPermitted = false;
let hasHappened = false;
let hasBegun = false;
let wasRefused = false;

/** Begins a call. Its outside effects are permitted if it is in its turn, or its task is `@unordered`. */
export function permitOutsideEffects(permitted: boolean, admitsRequest?: () => boolean): void {
  permit = permitted ? { isValid: true, admitsRequest } : undefined;
  // The storage costs nothing until it is first entered.
  if (permit || inheritedPermit()) enterPermit(permit);
  areAddOnsPermitted = hasHappened = hasBegun = wasRefused = false;
}

/** Begins the loading of a call's packages. The main program has had their other outside effects already. */
export function permitAddOnsToLoad(permitted: boolean): void {
  permitOutsideEffects(false);
  areAddOnsPermitted = permitted;
}

/** The call is given up, so nothing that is left of it may act. */
export function revokePermit(): void {
  if (permit) permit.isValid = false;
}

/** A call that has been abandoned will be made again, even if its code has caught the throw. */
export function mayHaveOutsideEffects(): boolean {
  return permit !== undefined && !isAbandoned() && inheritedPermit()?.isValid === true;
}

/** Comes before what leads to an outside effect. `what` completes "The task ...". */
export function requirePermit(what: string): void {
  if (!mayHaveOutsideEffects()) {
    wasRefused ||= permit === undefined && !isAbandoned();
    abandon(what);
  }
  hasBegun = true;
}

/** As `requirePermit`, for a request. A call that has not acted yet may lose its permit here. */
export function requirePermitToRequest(what: string): void {
  if (permit?.admitsRequest?.() === false && !hasBegun) {
    revokePermit();
    permit = undefined;
  }
  requirePermit(what);
}

/** Comes before an outside effect. */
export function outsideEffect(what: string): void {
  requirePermit(what);
  hasHappened = true;
}

/** Whether an add-on may run although no call does. */
export function mayLoadAddOns(): boolean {
  return areAddOnsPermitted && !isAbandoned();
}

export function hadOutsideEffect(): boolean {
  return hasHappened;
}

/** Whether it has had one, or has made a request that Node may not have sent yet. */
export function hasBegunOutsideEffect(): boolean {
  return hasBegun;
}

/** Whether the call was abandoned only because it was ahead of its turn. */
export function needsItsTurn(): boolean {
  return wasRefused;
}
