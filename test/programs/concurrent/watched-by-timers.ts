// Timers run beside awaited calls, see their changes, and are not overtaken by calls that could have run ahead.
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

const progress = { current: 'none' };

/** @task @inout progress */
async function visit(name: string): Promise<void> {
  progress.current = name;
  writeFileSync('busy', name);
  await sleep(150);
  rmSync('busy');
}

/** @task */
async function wait(n: number): Promise<number> {
  await sleep(400);
  return n;
}

const seen = new Set<string>();
const watcher = setInterval(() => seen.add(`${progress.current} ${existsSync('busy')}`), 10);
for (const name of ['a', 'b', 'c']) await visit(name);
clearInterval(watcher);
console.log(seen);

// This timer does not keep the process alive, so Node does not list it.
const deadline = AbortSignal.timeout(1000);
for (let n = 0; n < 5; n++) {
  await wait(n);
  console.log(n, n > 0 && n < 2 ? 'near' : deadline.aborted);
}
