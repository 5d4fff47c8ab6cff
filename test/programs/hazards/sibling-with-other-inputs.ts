// One call of each `Promise.all` is not the one that was foreseen. It uses a file of a call that is still under way.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { threadId } from 'node:worker_threads';
import { pause } from '../lib/pause.js';

/** @task */
async function writeFirst(name: string, other: string): Promise<string> {
  writeFileSync(name, name);
  const seen = existsSync(other) ? readFileSync(other, 'utf8') : 'missing';
  await pause(30);
  writeFileSync(`${name}.done`, seen);
  return seen;
}

/** @task */
async function readFirst(source: string, target: string, isEager: boolean): Promise<string> {
  const text = readFileSync(source, 'utf8');
  if (isEager) writeFileSync(target, 'early');
  await pause(30);
  writeFileSync(`${source}.copy`, text);
  return text;
}

// The scout is another thread, and so foresees other inputs for the last call.
const isLast = (n: number): boolean => n === 3 + threadId;
const rounds = [0, 1, 2, 3];

async function writeAll(): Promise<void> {
  console.log(await Promise.all(rounds.map((n) => writeFirst(`w${n}`, isLast(n) ? 'w0' : 'none'))));
}

async function readAll(): Promise<void> {
  console.log(await Promise.all(rounds.map((n) => readFirst(`r${n}`, 'r0', isLast(n)))));
}

await writeAll();
for (const n of rounds) writeFileSync(`r${n}`, `text ${n}`);
await readAll();
