// overlap: 2
// The main program and a task take turns at one log, which must not keep the other calls apart.
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { pause } from '../lib/pause.js';

/** @task */
function work(n: number): number {
  pause(80);
  return n * n;
}

/** @task @inout log */
function stamp(log: string): number {
  const { length } = readFileSync(log);
  appendFileSync(log, `after ${length} bytes\n`);
  return length;
}

writeFileSync('log.txt', '');
for (let n = 0; n < 6; n++) {
  appendFileSync('log.txt', `${work(n)}\n`);
  console.log(stamp('log.txt'));
}
