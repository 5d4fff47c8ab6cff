// A loop over a map or a set meets a key again if it is deleted and added again. The outcome of a call shows only
// how the collection ended, so the main program's loop would not.
import { types } from 'node:util';
import type { TaskInfo } from '../manifest.js';

/** Gives a test for whether the call has since put a key back into one of its inputs. */
export function watchForReturningKeys(
  { names, packages }: TaskInfo,
  inputs: readonly object[],
): (() => boolean) | undefined {
  if (!names.includes('delete') && !names.includes('clear') && !packages) return undefined;
  const watched = inputs
    .filter((input) => types.isMap(input) || types.isSet(input))
    .map((collection) => {
      // An iterator that stands at the end, and has not been told so, gives whatever is added later.
      const later: Iterator<unknown> = collection.keys();
      const keys = Array.from({ length: collection.size }, () => later.next().value as unknown);
      return { later, keys };
    });
  return () =>
    watched.some(({ later, keys }) => {
      const added = new Set({ [Symbol.iterator]: () => later });
      return added.size > 0 && keys.some((key) => added.has(key));
    });
}
