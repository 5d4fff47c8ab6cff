// The text of a task, or of a function that calls one, can be evaluated elsewhere, by whatever route it is taken.
import { runInNewContext } from 'node:vm';
import * as plain from './plain.mjs';

/** @task */
export function square(n: number): number {
  return n * n;
}

const sum = (count: number): number => {
  let total = 0;
  for (let n = 0; n < count; n++) total += square(n);
  return total;
};

class Scaler<Unit> {
  #factor = 3;
  unit?: Unit;

  /** @task */
  scale(n: number): number {
    return n * this.#factor;
  }

  static both(a: number, b: number): number {
    return square(a) + square(b);
  }
}

const textOf = (fn: unknown): string => Function.prototype.toString.call(fn);
const evaluate = (code: unknown, ...given: number[]): unknown =>
  runInNewContext(`${square}; const __name = (f) => f; (${code})(${given})`);

console.log(sum(5), evaluate(sum, 5), evaluate([square][0], 7));
console.log(evaluate((a: number, b: number) => square(a) - square(b), 5, 4)); // prettier-ignore
console.log(evaluate(`({ ${textOf(Scaler.both)} }).both`, 1, 2), evaluate(`(n) => new (${Scaler})().scale(n)`, 4));
console.log([1, 2, 3].map((n) => new Scaler().scale(n)), [Scaler.prototype.scale, sum].join().includes('$'));
for (const fn of Object.values(plain)) console.log(textOf(fn));
console.log(plain.cubes([1, 2, 3]), plain.strictly(2), textOf(Function.prototype.toString), textOf(Math.max));

function rounds(count: number): number {
  let total = 0;
  // @task
  for (let n = 0; n < count; n++) total += n * n;
  return total;
}
console.log(rounds(4), evaluate(rounds, 4));
