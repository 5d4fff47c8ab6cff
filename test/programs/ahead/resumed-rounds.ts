// After a wrong prediction in the middle of `map` and its like, the scout goes on from the next round.
// overlap: 2
import { pause } from '../lib/pause.js';

/** @task */
function scale(n: number, by: number): number {
  pause(10);
  return n * by;
}

const settings = { by: 1 };
const change = (n: number) => Reflect.apply(() => n === 1 && Reflect.set(JSON.parse('0') || settings, 'by', settings.by + 1), null, []);
const list = [0, 1, 2, 3, 4, 5, 6, 7];
console.log(list.map((n, index, all) => (change(n), scale(n + index + all.length, settings.by))));
console.log(list.reduce((sum, n) => (change(n), sum + scale(n, settings.by)), 0));
console.log(Array.from({ length: 6 }, (_, n) => (change(n), scale(n, settings.by))));
list.forEach(function (this: unknown, n) {
  change(n);
  console.log(this, scale(n, settings.by));
});
