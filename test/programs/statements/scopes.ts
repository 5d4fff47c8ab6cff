// Rounds and blocks keep the language's rules for names, closures, `this` and jumps.
// overlap: 2
import { pause } from '../lib/pause.js';

function work(n: number): number {
  pause(8);
  return n * n + 1;
}
const seen: unknown[] = [];

// A function that is hoisted, or made earlier, sees a variable as soon as it is declared, and not before.
// @task
for (const n of [1, 2, 3]) {
  const early = () => second;
  const first = work(n);
  const viaHoisted = work(hoisted());
  try {
    early();
  } catch (error) {
    seen.push(String(error));
  }
  const second = work(first);
  seen.push(work(early()), viaHoisted);
  function hoisted(): number {
    return first;
  }
}

// A closure shares its round's variables with the statements after it.
const counters: (() => number)[] = [];
// @task
for (let i = 0; i < 5; i++) {
  let count = work(i);
  const next = () => ++count + i;
  const named = { next }.next.name + work(count);
  counters.push(next);
  count += named.length;
  if (i === 1) i++;
}
seen.push(counters.map((next) => next() + next()));

function jumps(mode: number): unknown {
  // @task
  rows: for (let y = 0; y < 4; y++) {
    const r = work(y + mode);
    switch (r % 5) {
      case 0:
        continue rows;
      case 1:
        break;
      default:
        if (mode === 3) return () => r;
    }
    try {
      if (work(r) > 600) break;
      if (r === 2 && mode === 1) return;
    } finally {
      console.log('finally', r);
    }
    const { length, 0: digit } = String(work(r + 1));
    seen.push([length, digit]);
    if (work(length) === 10 && mode === 2) return `three digits at ${y}`;
  }
  return 'end';
}
for (let mode = 0; mode < 5; mode++) seen.push(jumps(mode));

class Base {
  scale(n: number): number {
    return 2 * n;
  }
}
class Table extends Base {
  #offset = 3;
  readonly cells: number[] = [];
  fill(..._: number[]): void {
    let i = 0;
    // @task
    do this.cells.push(work(super.scale(i) + this.#offset));
    while (++i < 3);
    // @task
    for (const key in { a: 1, bc: 2 }) this.cells.push(work(key.length + arguments.length));
  }
  *rows(): Generator<number> {
    // @task
    for (const cell of this.cells) {
      const given = (yield work(cell)) as number | undefined;
      seen.push(work(given ?? 0));
    }
  }
}
const table = new Table();
table.fill(7, 8);
seen.push([...table.rows()]);

// @task
export const exported = work(4),
  other = work(exported);
// @task
if (work(1) > 1) seen.push(work(2));
else seen.push(0);
// @task
[1, 2, 3].forEach((n) => {
  if (work(n) === 5) return;
  seen.push(n);
});

// The engine's message quotes the value of a pattern.
function pair(n: number): { left: number } {
  return (work(n) === 5 ? undefined : { left: n })!;
}
// @task
const { left } = pair(1);
// @task
for (const n of [1, 2, 3]) {
  try {
    const { left: own } = pair(n);
    seen.push(own + left);
  } catch (error) {
    seen.push(String(error));
  }
}

// The old value is read before the work, and the work is done before the store.
let total = 1;
const bump = (): number => (total *= 2);
const grid = [1, 2, 3];
// @task
for (let i = 0; i < 3; i++) {
  total += work(i) + bump();
  grid[i] = work(grid[i] + (grid[i - 1] ?? 0));
}

try {
  // @task
  while (true) {
    const r = work(total++ % 7);
    if (r === 26) throw new RangeError(`at ${total}`);
    seen.push(r);
  }
} catch (error) {
  seen.push(String(error));
}
console.log(seen, exported, other, total, grid);
