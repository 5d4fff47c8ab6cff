// Tasks see what the program has done to prototypes and to globalThis.
Object.defineProperty(BigInt.prototype, 'toJSON', { value: () => 'big' });
const shared = globalThis as unknown as { mode: string; counter: number };
const install = () => (shared.mode = 'loud');
install();
shared.counter = 0;

/** @task */
const serialise = (n: number) => JSON.stringify({ n: BigInt(n) });
/** @task */
const modeOf = (n: number) => `${n} ${(globalThis as typeof globalThis & typeof shared).mode}`;
/** @task */
const count = () => ++(globalThis as typeof globalThis & typeof shared).counter;

for (const n of [1, 2, 3]) console.log(serialise(n), modeOf(n), count());
