// A call that waits long for the thread pool is overtaken by a later one, and by a time-out.
import { pbkdf2 } from 'node:crypto';
import { appendFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';

/** @task */
async function derive(rounds: number): Promise<string> {
  const key = await promisify(pbkdf2)('secret', 'salt', rounds, 4, 'sha512');
  return key.toString('hex');
}

const state = { stop: false };
/** @task */
async function spin(id: number): Promise<string> {
  while (!state.stop) await appendFile(`spin-${id}`, '');
  return `stopped ${id}`;
}

const order: number[] = [];
const calls = [1_500_000, 1, 2].map((rounds) => derive(rounds).finally(() => order.push(rounds)));
console.log(await Promise.race([calls[0], sleep(30, 'timed out')]));
console.log(await Promise.all(calls), order.at(-1));

const spinning = [spin(0), spin(1)];
await sleep(100);
state.stop = true;
console.log(await Promise.all(spinning));
