// A call reads a package's setting before its first await, and something else changes it while the call waits.
import { readFile } from 'node:fs/promises';
import { writeFileSync } from 'node:fs';
import { marked } from 'marked';
import { pause } from '../lib/pause.js';

const render = (): string => String(marked.parse('a\nb')).trim();

/** @task */
async function beside(n: number): Promise<string> {
  const before = render();
  if (n === 2) marked.setOptions({ breaks: true });
  await readFile('note');
  pause(30);
  return `${before} ${render()}`;
}

/** @task */
async function withoutInputOutput(n: number): Promise<string> {
  const before = render();
  if (n === 2) marked.setOptions({ breaks: false });
  await null;
  pause(30);
  return `${before} ${render()}`;
}

/** @task */
async function alone(): Promise<string> {
  const before = render();
  await readFile('note');
  pause(30);
  return `${before} ${render()}`;
}

writeFileSync('note', render());
console.log(await Promise.all([0, 1, 2, 3].map(beside)));
console.log(await Promise.all([0, 1, 2, 3].map(withoutInputOutput)));
for (let n = 0; n < 4; n++) {
  setImmediate(() => marked.setOptions({ breaks: n % 2 === 0 }));
  console.log(await alone());
}
