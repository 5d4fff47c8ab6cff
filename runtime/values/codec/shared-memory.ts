// Two `SharedArrayBuffer`s can have the same memory, as a clone or the buffers of a WebAssembly memory do. Their copies
// on a worker would not, so only the first that is met may travel.
import { sharedLength } from './intrinsics.js';

/** A weak reference holds its buffer until the event loop turns, so there are bounds on those that are kept. */
const MOST_BUFFERS = 1024;
const MOST_BYTES = 1 << 30;

const verdicts = new WeakMap<SharedArrayBuffer, boolean>();
let admitted: WeakRef<Uint8Array>[] = [];
/** Keeps each view in `admitted` for as long as its buffer lives. */
const views = new WeakMap<SharedArrayBuffer, Uint8Array>();

/** No other thread may have the buffer, since this changes its first byte for a moment. */
export function hasOwnMemory(buffer: SharedArrayBuffer): boolean {
  const known = verdicts.get(buffer);
  if (known !== undefined || sharedLength(buffer) === 0) return known ?? true;
  admitted = admitted.filter((reference) => reference.deref() !== undefined);
  const others = admitted.map((reference) => reference.deref()!);
  const view = new Uint8Array(buffer, 0, sharedLength(buffer));
  const before = others.map((other) => other[0]);
  view[0] ^= 1;
  const isAlias = others.some((other, index) => other[0] !== before[index]);
  view[0] ^= 1;
  const bytes = others.reduce((sum, { length }) => sum + length, 0);
  const isAdmitted = !isAlias && others.length < MOST_BUFFERS && bytes < MOST_BYTES;
  verdicts.set(buffer, isAdmitted);
  if (isAdmitted) admitted.push(new WeakRef(views.set(buffer, view).get(buffer)!));
  return isAdmitted;
}
