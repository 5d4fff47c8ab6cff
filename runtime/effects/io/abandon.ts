/** Thrown through user code to leave it. It is no `Error`, so that throwing it costs no stack trace. */
export const ABANDONED = Object.freeze({ superscalar: 'abandoned' });

let pendingReason: string | undefined;

/**
 * Gives up the code that this pool thread is running, because only the main thread can do what it asks.
 * The reason is kept apart from the throw, which user code may catch. It completes "The task ...".
 */
export function abandon(reason: string): never {
  markAbandoned(reason);
  throw ABANDONED;
}

/** As `abandon`, for places that must not throw. The code runs on, and its outcome is not used. */
export function markAbandoned(reason: string): void {
  pendingReason ??= reason;
}

export function isAbandoned(): boolean {
  return pendingReason !== undefined;
}

/** The reason of the first `abandon` since the last time that this was asked. */
export function takeAbandonment(): string | undefined {
  const reason = pendingReason;
  pendingReason = undefined;
  return reason;
}
