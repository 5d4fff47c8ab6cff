// One short task. It is called from a loop, so the pool starts; a lone call would simply run in place.
import { work } from '../graphs/kernel.js';

for (const seed of [0]) console.log(work(seed, 0, 100_000));
