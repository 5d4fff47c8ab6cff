import { readFileSync, writeFileSync } from 'node:fs';
import { count, nap } from './nap.js';

/** @task */
function stamp(n: number): void {
  nap();
  writeFileSync(`${n}.txt`, `${n}\n${readFileSync('template.txt', 'utf8')}`);
}

writeFileSync('template.txt', 'x'.repeat(1000));
for (let n = 0; n < count; n++) stamp(n);
