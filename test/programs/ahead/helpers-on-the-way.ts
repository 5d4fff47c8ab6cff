// Arguments come through helpers on prototypes, a seeded generator, and `Math.random` under several names.
// overlap: 2
import { pause } from '../lib/pause.js';

declare global {
  interface String {
    words(): string[];
  }
  interface Array<T> {
    last(): T;
  }
}
Object.defineProperty(Array.prototype, 'last', {
  value(this: unknown[]) {
    return this[this.length - 1];
  },
});
String.prototype.words = function (): string[] {
  return [...this.split(' '), this.split(' ').last()];
};

/** @task */
function echo<Value>(value: Value): Value {
  pause(10);
  return value;
}

function seeded(seed: number): () => number {
  return () => (seed = (seed * 48271) % 2147483647) / 2147483647;
}

class Die {
  readonly face: number;
  constructor(readonly random = Math.random) {
    this.face = 1 + Math.floor(this.random() * 6);
  }
}
const between = (low: number, high: number, random = Math.random) => low + random() * (high - low);

/** @task */
function inspect(die: Die): [number, boolean] {
  pause(10);
  return [die.face, die.random() < 1];
}

console.log('a bb ccc dddd'.words().map((word) => echo(word)));

const next = seeded(7);
for (let round = 0, best = 0; round < 3; round++) {
  for (let i = 0; i < 3; i++) best = Math.max(best, echo(next()));
  if (best > 2) break;
  console.log(best);
}

const drawn = new Set<number>();
for (let i = 0; i < 6; i++) {
  const [x, y, die] = [Math.random(), between(2, 3), new Die()];
  drawn.add(x).add(y).add(between(4, 5));
  console.log(echo(x) === x && x < 1, echo(y) === y && y >= 2 && y < 3, inspect(die)[0] === die.face, die.random === Math.random);
}
console.log(drawn.size);

const original = Math.random;
Math.random = seeded(11);
for (let i = 0; i < 3; i++) console.log(echo(Math.random()), echo(between(0, 10)), new Die().face);
Math.random = original;
console.log(String(Math.random));
