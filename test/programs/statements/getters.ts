// Getters and proxies round a piece run as often, and as early, as they do sequentially.
import { pause } from '../lib/pause.js';

function work(n: number): number {
  pause(3);
  return n * n + 1;
}
const seen: unknown[] = [];

class Bag {
  reads = 0;
  get [Symbol.iterator]() {
    const reads = ++this.reads;
    return () => [reads].values();
  }
  get each(): any {
    return this.reads++ === 0 ? (visit: (n: number) => void) => visit(this.reads) : 0;
  }
}
function bag(n: number): any {
  const made = new Bag();
  if (work(n) === 5) made.reads = 7;
  let traps = 0;
  return n < 3 ? made : new Proxy(made, { get: (target, key) => ((target.reads += traps++), Reflect.get(target, key)) });
}
// @task
for (let n = 0; n < 4; n++) {
  for (const item of bag(n)) seen.push(item);
  try { bag(n).each((item: number) => seen.push(item)); } catch (error) { seen.push(String(error)); }
  try { seen.push((typeof work(n) as any).missing(seen.length)); } catch (error) { seen.push(String(error)); }
}

let at = 0;
const cursor = { get next() { return ++at; } };
const items = [1, 2, 3];
items.push(4);
const both = (a: number, b: number): number => work(a) + b;
// @task
for (let n = 0; n < 3; n++) seen.push(both(cursor.next, items[at]));

// These only look like what may stand in a piece.
// @task
for (let n = 0; n < 3; n++) seen.push(work(n), at < n, seen.length > work(n));
// @task
for (let n = 0; n < 3; n++) {
  const r = work(n);
  const keys = Object.keys({ [await Promise.resolve(`key${r}`)]() {} });
  seen.push(keys);
}
console.log(seen.join('\n'));
