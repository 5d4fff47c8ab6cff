// What the deployed workers run. With `forever`, it makes one call that never ends.
import fs from 'node:fs';

/** @task @out {file} file */
function fill(file: string, seed: number): void {
  fs.writeFileSync(file, Array.from({ length: 50_000 }, (_, i) => (i * seed) % 977).join('\n'));
}

/** @task @in {file} file */
function total(file: string): number {
  const lines = fs.readFileSync(file, 'utf8').split('\n');
  return lines.reduce((sum, line) => sum + Number(line), 0);
}

/** @task @requires host.tags.includes('ours') */
function wait(): void {
  for (;;) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100);
}

if (process.argv.includes('forever')) wait();
const totals: number[] = [];
for (let seed = 1; seed <= 4; seed++) fill(`part-${seed}.txt`, seed);
for (let seed = 1; seed <= 4; seed++) totals.push(total(`part-${seed}.txt`));
console.log(totals);
