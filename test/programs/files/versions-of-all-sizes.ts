// overlap: 2
// Versions travel inside records, in shared memory or as staged files, by their size. Later calls copy, move and
// extend them, and so hold on to them after their writers have retired.
import { createHash } from 'node:crypto';
import { appendFileSync, copyFileSync, readFileSync, renameSync, writeFileSync } from 'node:fs';

function digest(path: string): string {
  return createHash('md5').update(readFileSync(path)).digest('hex');
}

/** @task @out path */
function fill(path: string, size: number, round: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, round < 2 ? 300 : 0);
  writeFileSync(path, Buffer.alloc(size, `round ${round};`));
}

/** @task @in from @out to */
function duplicate(from: string, to: string): void {
  copyFileSync(from, `${to}.part`);
  renameSync(`${to}.part`, to);
}

/** @task @in from @inout log */
function extend(from: string, log: string): void {
  appendFileSync(log, readFileSync(from).subarray(0, 9001));
}

/** @task @in path, log */
function show(path: string, log: string, round: number): void {
  console.log(round, digest(path), digest(log));
  if (round === 40) throw new Error('enough');
}

const sizes = [100, 8193, 30_001, 300_000, 1 << 20, 1_100_000, 30_001];
writeFileSync('log', '');
try {
  for (let round = 0; round < 60; round++) {
    fill('first', sizes[round % sizes.length], round);
    duplicate('first', 'second');
    duplicate('second', 'third');
    extend('third', 'log');
    show('third', 'log', round);
  }
} catch (error) {
  console.log((error as Error).message, digest('first'));
}
