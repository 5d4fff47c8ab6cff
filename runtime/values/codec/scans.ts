// Loops over all the elements of an array. With `at`, the engine boxes no numbers because another array held objects.
import { Items } from './format.js';

/** The most compact of the `Items` that can hold them all. */
export function layoutOf(items: readonly unknown[]): number {
  let i = 0;
  for (; i < items.length; i++) {
    const item = items.at(i);
    if (typeof item !== 'number' || (item | 0) !== item || Object.is(item, -0)) break;
  }
  if (i === items.length) return Items.int32s;
  for (; i < items.length; i++) if (typeof items.at(i) !== 'number') return Items.values;
  return Items.float64s;
}

/** As `Object.is` for each pair, which would be several times slower. */
export function sameNumbers(values: readonly number[], view: Int32Array | Float64Array): boolean {
  for (let i = 0; i < view.length; i++) {
    const value = +values.at(i)!;
    const other = view[i];
    if (value === other ? value === 0 && 1 / value !== 1 / other : value === value || other === other)
      return false;
  }
  return true;
}
