// An outside effect cannot be checked or thrown away, so it must happen in the call's turn, and once.
import { AsyncLocalStorage } from 'node:async_hooks';
import { abandon, isAbandoned } from './abandon.js';

/**
 * What it would mean to make a call again after an effect:
 * - `computation`: nothing that could be seen.
 * - `request`: its response is noted, so it need not be sent again. A look-up or a connection on the way to one counts too.
 * - `program`: its output and its files are noted, so it need not run again.
 * - `addOn`: an add-on that we do not know would be called again. The tag says that it only computes.
 * - `lasting`: the effect would happen twice.
 */
export type EffectKind = 'computation' | 'request' | 'program' | 'addOn' | 'lasting';

/** `hasBegun` says whether the call has done more than compute. */
export type EffectFilter = (kind: EffectKind, hasBegun: boolean) => boolean;

interface Permit {
  isValid: boolean;
  readonly admits: EffectFilter | undefined;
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
let isLasting = false;
let hasCalledAddOn = false;
let programs = 0;

/** Begins a call. Its outside effects are permitted if it is in its turn, or its task is `@unordered`. */
export function permitOutsideEffects(permitted: boolean, admits?: EffectFilter): void {
  permit = permitted ? { isValid: true, admits } : undefined;
  // The storage costs nothing until it is first entered.
  if (permit || inheritedPermit()) enterPermit(permit);
  areAddOnsPermitted = hasHappened = hasBegun = wasRefused = hasCalledAddOn = isLasting = false;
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
export function mayHaveOutsideEffects(kind?: EffectKind): boolean {
  if (permit?.isValid !== true || isAbandoned() || inheritedPermit()?.isValid !== true) return false;
  return kind === undefined || permit.admits?.(kind, hasBegun) !== false;
}

/** Comes before what leads to an outside effect. `what` completes "The task ...". */
export function requirePermit(what: string, kind: EffectKind = 'lasting'): void {
  if (!mayHaveOutsideEffects(kind)) {
    wasRefused ||= (permit === undefined || mayHaveOutsideEffects()) && !isAbandoned();
    abandon(what);
  }
  hasBegun ||= kind !== 'computation';
}

/** Comes before an outside effect. */
export function outsideEffect(what: string, kind: EffectKind = 'lasting'): void {
  requirePermit(what, kind);
  noteEffect(kind);
}

/** For one that was permitted, and is learnt of afterwards. */
export function noteEffect(kind: EffectKind): void {
  hasHappened = true;
  if (kind === 'lasting') isLasting = true;
  if (kind === 'addOn') hasCalledAddOn = true;
  if (kind === 'program') programs++;
}

export function hasHadLastingEffect(): boolean {
  return isLasting;
}

export function hasCalledUnknownAddOn(): boolean {
  return hasCalledAddOn;
}

/** Grows with each outside effect of a program. */
export function programEffects(): number {
  return programs;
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
  return hasBegun || hasHappened;
}

/** Whether the call was abandoned only because it was ahead of its turn. */
export function needsItsTurn(): boolean {
  return wasRefused;
}
