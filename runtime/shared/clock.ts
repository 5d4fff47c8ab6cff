import { performance } from 'node:perf_hooks';

const origin = performance.timeOrigin;
/** Fake clocks replace the global, or give it a `now` of its own. */
const sinceOrigin = (Reflect.getPrototypeOf(performance) as typeof performance).now.bind(performance);

/** Milliseconds on a clock that all threads share. */
export function now(): number {
  return origin + sinceOrigin();
}
