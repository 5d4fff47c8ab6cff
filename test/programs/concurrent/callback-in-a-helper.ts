// Each call looks as if it were alone, but a helper has queued a callback that sees its first steps.
import { existsSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { pause } from '../lib/pause.js';

function lookSoon(file: string): void {
  queueMicrotask(() => console.log(file, existsSync(file)));
}

/**
 * @task
 * @out file
 */
async function produce(file: string): Promise<number> {
  pause(30);
  writeFileSync(file, file);
  console.log('wrote', file);
  const first = await readFile(file);
  return first.length + (await readFile(file)).length;
}

for (let n = 0; n < 6; n++) {
  if (n % 3 === 1) lookSoon(`file${n}`);
  console.log(await produce(`file${n}`));
}
