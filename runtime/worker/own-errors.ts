import { hadOutsideEffect } from '../effects/io/turn.js';

/** Errors that the engine raises may come from the move to a worker, or name a variable that was renamed. */
export function mayBeOurDoing(error: unknown): boolean {
  const type: unknown = error instanceof Error && Object.getPrototypeOf(error);
  // The engine gives its errors no cause, and a failed `fetch` has one.
  if (type === TypeError.prototype && hadOutsideEffect() && 'cause' in (error as Error)) return false;
  if (type === ReferenceError.prototype || type === TypeError.prototype) return true;
  return error instanceof RangeError && error.message.startsWith('Maximum call stack');
}
