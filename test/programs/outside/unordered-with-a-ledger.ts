// No tag names the files that these calls read, before their request or after it. Each is sent once all the same.
import { readFileSync, writeFileSync } from 'node:fs';
import { startServer } from '../lib/server.js';

/** @task @unordered */
async function checkFirst(url: string, id: number): Promise<void> {
  const sent = readFileSync('first', 'utf8');
  await (await fetch(url, { method: 'POST' })).text();
  writeFileSync('first', sent + id);
}

/** @task @unordered */
async function noteAfter(url: string, id: number): Promise<void> {
  await (await fetch(url, { method: 'POST' })).text();
  writeFileSync('after', readFileSync('after', 'utf8') + id);
}

const { base, received, stop } = await startServer((_, response) => setTimeout(() => response.end(), 30));
writeFileSync('first', '');
writeFileSync('after', '');
for (let id = 0; id < 6; id++) await checkFirst(`${base}/first${id}`, id);
for (let id = 0; id < 8; id++) await noteAfter(`${base}/after${id}`, id);
console.log(received.sort().join(' '));
stop();
