// A package replaces Math.random, and tasks draw from it in program order.
import seedrandom from 'seedrandom';

seedrandom('hello', { global: true });

/** @task */
const draw = (n: number) => n + Math.random();

for (const n of [1, 2, 3]) console.log(draw(n));
