// A statement that uses a package leaves a write behind, which no worker's repetition of it may make again.
import { appendFileSync, readFileSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { setTimeout } from 'node:timers/promises';
import lodash from 'lodash';

function note(text: string): void {
  appendFileSync('notes.txt', text);
}

/** @task */
async function count(n: number): Promise<number> {
  for (let i = 0; i < 20; i++) await readdir('.');
  return lodash.add(n, 1);
}

for (const [text, delayMs] of [['a', 1], ['b', 40]] as const) lodash.delay(note, delayMs, text);
await setTimeout(60);
for (let n = 0; n < 8; n++) console.log(await count(n));
console.log(readFileSync('notes.txt', 'utf8'));
