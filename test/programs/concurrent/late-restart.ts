// Concurrent calls turn out to need the main thread after their first await, when the caller has gone on.
import { readFile, writeFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { pause } from '../lib/pause.js';

/** @task */
async function closure(options: { n: number }): Promise<() => number> {
  const { n } = options;
  console.log('closure', n);
  await readFile('in.txt');
  pause(80);
  return () => n;
}

/** @task */
async function backOff(ms: number): Promise<void> {
  await readFile('in.txt');
  console.log('waiting');
  await sleep(ms);
  console.log('waited', ms);
}

await writeFile('in.txt', 'text');
const options = { n: 0 };
const pending: Promise<() => number>[] = [];
for (; options.n < 4; options.n++) pending.push(closure(options));
console.log((await Promise.all(pending)).map((get) => get()));
await Promise.all([900, 300, 600].map(backOff));
