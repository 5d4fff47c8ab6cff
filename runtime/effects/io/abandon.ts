import { toReason, type Reason } from '../../shared/reasons.js';

/** Thrown through user code to leave it. It is no `Error`, so that throwing it costs no stack trace. */
export const ABANDONED = Object.freeze({ superscalar: 'abandoned' });

let pendingReason: Reason | undefined;

/**
 * Gives up the code that this pool thread is running, because only the main thread can do what it asks.
 * The reason is kept apart from the throw, which user code may catch. Bare words complete "The task ...".
 */
export function abandon(reason: Reason | string): never {
  markAbandoned(reason);
  throw ABANDONED;
}

/** As `abandon`, for places that must not throw. The code runs on, and its outcome is not used. */
export function markAbandoned(reason: Reason | string): void {
  pendingReason ??= toReason(reason);
}

export function isAbandoned(): boolean {
  return pendingReason !== undefined;
}

/** The reason of the first `abandon` since the last time that this was asked. */
export function takeReason(): Reason | undefined {
  const reason = pendingReason;
  pendingReason = undefined;
  return reason;
}

/** The same, for whoever needs only its words. */
export function takeAbandonment(): string | undefined {
  return takeReason()?.text;
}
