import { setImmediate } from 'node:timers/promises';

const SLICE_MS = 10;

let since = performance.now();

/** Synchronous calls are several times cheaper for many small files, but heartbeats must go out between them. */
export async function breathe(): Promise<void> {
  if (performance.now() - since < SLICE_MS) return;
  await setImmediate();
  since = performance.now();
}
