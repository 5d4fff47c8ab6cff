// The caller looks at a file that a call has written before it waits for the thread pool.
import { pbkdf2 } from 'node:crypto';
import { existsSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { promisify } from 'node:util';

/** @task */
async function derive(name: string): Promise<string> {
  await writeFile(`${name}.lock`, '');
  const key = await promisify(pbkdf2)(name, 'salt', 1_000_000, 4, 'sha512');
  await rm(`${name}.lock`);
  return key.toString('hex');
}

const seen = new Set<string>();
const watcher = setInterval(() => {
  for (const name of ['a', 'b']) if (existsSync(`${name}.lock`)) seen.add(name);
}, 5);
console.log(await Promise.all(['a', 'b'].map(derive)), [...seen].toSorted());
clearInterval(watcher);
