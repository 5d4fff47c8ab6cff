// Each call looks as if it were alone, but a package has queued a tick that sees its first steps.
import { existsSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { pause } from '../lib/pause.js';

// The compiler sees no more of this than it does of a package.
const soon = new Function('callback', 'process.nextTick(callback)') as (callback: () => void) => void;

/**
 * @task
 * @out file
 */
async function produce(file: string): Promise<number> {
  pause(30);
  writeFileSync(file, file);
  const first = await readFile(file);
  return first.length + (await readFile(file)).length;
}

for (let n = 0; n < 9; n++) {
  if (n % 3 === 1) soon(() => console.log(n, existsSync(`file${n}`)));
  console.log(await produce(`file${n}`));
}
