const PACE = 4;
/** So that a time of day differs in its second, minute and hour. */
const AHEAD_MS = 3_661_000;

/** Makes the clocks run fast. Whatever a run then prints differently is a time, however coarse. */
export function skewClocks(): void {
  const { hrtime } = process;
  const readMs = performance.now.bind(performance);
  const now = (): number => PACE * readMs();
  const date = (): number => Math.floor(performance.timeOrigin + AHEAD_MS + now());
  performance.now = now;
  process.uptime = () => now() / 1000;
  const bigint = (): bigint => BigInt(PACE) * hrtime.bigint();
  function split([seconds, nanoseconds] = [0, 0]): [number, number] {
    const time = bigint() - BigInt(seconds) * 1_000_000_000n - BigInt(nanoseconds);
    return [Number(time / 1_000_000_000n), Number(time % 1_000_000_000n)];
  }
  process.hrtime = Object.assign(split, { bigint });
  Date.now = date;
  Date.prototype.constructor = globalThis.Date = new Proxy(Date, {
    construct: (target, args, newTarget) =>
      Reflect.construct(target, args.length > 0 ? args : [date()], newTarget) as Date,
  });
}
