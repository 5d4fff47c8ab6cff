// No file has a tag, so each reader starts too early and is run again.
// overlap: 2
import { readFileSync, writeFileSync } from 'node:fs';
import { pause } from '../lib/pause.js';

/** @task */
function produce(n: number): void {
  pause(150);
  writeFileSync(`${n}.txt`, String(n * n));
}

/** @task */
function consume(n: number): number {
  return Number(readFileSync(`${n}.txt`, 'utf8'));
}

for (let n = 0; n < 6; n++) {
  produce(n);
  console.log(consume(n));
}
