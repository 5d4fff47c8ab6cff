// What a call does to its copy of a `@local` variable comes back wherever the program can get at it in another way.
import { pause } from '../lib/pause.js';

const noise = [{ value: Math.random() }, { value: Math.random() }];
/** @task @local noise */
function pick(n: number): { value: number } {
  pause(3);
  noise[n % 2].value = n;
  return noise[n % 2];
}
for (let n = 0; n < 4; n++) {
  const cell = pick(n);
  console.log(cell.value, cell === noise[n % 2]);
}

function tally(): void {
  const cells = [{ value: 0 }, { value: 0 }];
  const pad = { cells, spare: { value: 0 } };
  /** @task @local pad */
  function add(n: number, total: { value: number }, kept: object[]): void {
    pause(3);
    pad.cells[0].value += n;
    pad.spare.value = total.value;
    if (n === 3) kept.push(pad.spare);
  }
  const kept: object[] = [];
  for (let n = 0; n < 4; n++) add(n, cells[0], kept);
  console.log(cells[0], kept);
}
tally();

// The program reads these objects later, under names that the tasks do not use.
function collect(given: number[]): void {
  const stats = { rows: [0] };
  const holder = { stats };
  const context = { holder, last: 0 };
  /** @task @local context */
  function note(n: number): void {
    pause(3);
    context.holder.stats.rows[n] = context.last = n + 1;
  }
  const seeded = { given, seed: Math.random() };
  /** @task @local seeded */
  function give(n: number): void {
    pause(3);
    seeded.given[n] = n + 1;
  }
  note(1);
  give(1);
  console.log(stats);
}
const given = [0];
collect(given);
console.log(given);
