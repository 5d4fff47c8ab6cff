// overlap: 2
// What a call reads and writes synchronously before its first await happens at the call.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { pause } from '../lib/pause.js';

/** @task */
async function copy(n: number): Promise<string> {
  const text = readFileSync('in.txt', 'utf8');
  writeFileSync(`started-${n}`, '');
  pause(100);
  await writeFile(`out-${n}`, text);
  return text;
}

/** @task */
async function increment(): Promise<void> {
  const count = Number(readFileSync('count', 'utf8'));
  await readFile('in.txt');
  writeFileSync('count', String(count + 1));
}

const copies: Promise<string>[] = [];
for (let n = 0; n < 6; n++) {
  writeFileSync('in.txt', `version ${n}`);
  copies.push(copy(n));
  console.log(existsSync(`started-${n}`));
}
console.log(await Promise.all(copies));

writeFileSync('count', '0');
await Promise.all([0, 1, 2, 3].map(() => increment()));
console.log(readFileSync('count', 'utf8'));
