// An outside effect cannot be checked or thrown away, so it must happen in the call's turn, and once.
import { abandon, isAbandoned } from './abandon.js';

let isPermitted = false;
let hasHappened = false;

/** Begins a call. Its outside effects are permitted if it is in its turn, or its task is `@unordered`. */
export function permitOutsideEffects(permitted: boolean): void {
  isPermitted = permitted;
  hasHappened = false;
}

/** A call that has been abandoned will be made again, even if its code has caught the throw. */
export function mayHaveOutsideEffects(): boolean {
  return isPermitted && !isAbandoned();
}

/** Comes before an outside effect. `what` completes "The task ...". */
export function outsideEffect(what: string): void {
  if (!mayHaveOutsideEffects()) abandon(what);
  hasHappened = true;
}

export function hadOutsideEffect(): boolean {
  return hasHappened;
}
