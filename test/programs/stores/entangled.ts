// What looks like independent updates is not. Each of these must give the sequential result.
// A loop of one round keeps the updates inside the work, where the compiler would otherwise leave them to the program.
import { pause } from '../lib/pause.js';

const ROUNDS = 4;
const attempt = (run: () => void): void => {
  try {
    run();
  } catch (error) {
    console.log(String(error));
  }
};

// Each call needs the element before, and would never end with the one that the scout has.
const chain = new Int32Array(3);
chain[0] = 27;
/** @task */
function follow(i: number): void {
  pause(2);
  let steps = 0;
  for (let n = chain[i]; n !== 1; n = n % 2 === 0 ? n / 2 : 3 * n + 1) steps++;
  chain[i + 1] = steps + 2;
}
for (let i = 0; i < 2; i++) follow(i);
console.log(chain);

// The array is also reached by another name, or through another view.
const list = [1];
const box = { list };
/** @task */
function grow(n: number, other: { list: number[] }): void {
  for (let once = 0; once < 1; once++) {
    pause(2);
    list.push(n);
    console.log(other.list.length);
  }
}
for (let n = 0; n < ROUNDS; n++) grow(n, box);

const words = new Uint32Array(ROUNDS + 1);
const bytes = new Uint8Array(words.buffer);
/** @task */
function spill(n: number): number | undefined {
  for (let once = 0; once < 1; once++) {
    pause(2);
    words[n] = n + 1;
    return bytes[4 * n];
  }
}
for (let n = 0; n < ROUNDS; n++) console.log(spill(n));

// Two rows are one.
const shared = [0, 0];
const rows = [shared, shared];
/** @task */
function cross(n: number): void {
  for (let once = 0; once < 1; once++) {
    pause(2);
    rows[1][0] = n;
    rows[0][0] = -n;
    rows[1][0] = 2 * n;
  }
}
for (let n = 0; n < ROUNDS; n++) cross(n);
console.log(rows);

// The operand changes what it is added to.
let total = 0;
function bump(): number {
  total += 100;
  return 1;
}
/** @task */
function reenter(): void {
  for (let once = 0; once < 1; once++) {
    pause(2);
    total += bump();
  }
}
for (let n = 0; n < ROUNDS; n++) reenter();
console.log(total);

// The update throws, or runs the program's code.
const closing: number[] = [];
/** @task */
function append(n: number): void {
  for (let once = 0; once < 1; once++) {
    pause(2);
    console.log('before', n);
    closing.push(n);
    console.log('after', n);
  }
}
for (let n = 0; n < ROUNDS; n++) {
  attempt(() => append(n));
  if (closing.length === 2) Object.freeze(closing);
}

let money: unknown = 0;
/** @task */
function earn(n: number): void {
  for (let once = 0; once < 1; once++) {
    pause(2);
    (money as number) += n;
  }
}
for (let n = 0; n < ROUNDS; n++) {
  earn(n);
  if (money === 1) money = { valueOf: () => (console.log('asked'), 50) };
}
console.log(money);

const index: Record<string, unknown> = {};
/** @task */
function enter(key: string): void {
  for (let once = 0; once < 1; once++) {
    pause(2);
    index[key] = ((index[key] as number) ?? 0) + 1;
  }
}
for (const key of ['a', 'b', 'constructor', 'a']) enter(key);
console.log(index);

// An element that was read keeps its identity.
const cells = Array.from({ length: ROUNDS }, (_, id) => ({ id, hits: 0 }));
/** @task */
function visit(i: number): object | undefined {
  for (let once = 0; once < 1; once++) {
    pause(2);
    const cell = cells[i];
    cell.hits = cell.id + 1;
    return cell;
  }
}
for (let i = 0; i < ROUNDS; i++) console.log(visit(i) === cells[i], cells[i]);
