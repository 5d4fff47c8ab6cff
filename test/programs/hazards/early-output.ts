// An async task prints, before its first await, what it read of a file that an earlier call has yet to write.
import { readFileSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

/** @task */
async function step(n: number): Promise<void> {
  console.log(readFileSync('state.txt', 'utf8'));
  await sleep(50);
  writeFileSync('state.txt', `after ${n}`);
}

writeFileSync('state.txt', 'at first');
for (let n = 0; n < 4; n++) await step(n);
