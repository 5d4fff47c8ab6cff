// Tasks use a table of functions, destructured Math, a named function expression and an object's method.
// overlap: 2
import { pause } from '../lib/pause.js';

const { floor } = Math;
const OPERATIONS: Record<string, (n: number) => number> = { half: (n) => floor(n / 2), twice: (n) => 2 * n };

/** @task */
const depth = function self(n: number): number {
  if (n > 0) return 1 + self(n - 1);
  pause(150);
  return 0;
};

const calculator = {
  /** @task */
  apply(name: string, n: number): string {
    const operation = OPERATIONS[name];
    pause(150);
    return `${operation.name} ${operation(n)}`;
  },
};

for (const name of Object.keys(OPERATIONS)) console.log(calculator.apply(name, 9), depth(name.length));
