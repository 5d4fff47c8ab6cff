// The caller changes a package's setting while calls are suspended, which use it before or after their await.
import { readFile, writeFile } from 'node:fs/promises';
import Big from 'big.js';

/** @task */
async function early(n: number): Promise<string> {
  const third = new Big(n).div(3).toString();
  await readFile('in.txt');
  return third;
}

/** @task */
async function late(n: number): Promise<string> {
  const text = await readFile('in.txt', 'utf8');
  return new Big(text).div(n).toString();
}

await writeFile('in.txt', '1');
const pending = [early(1), early(2), late(3), late(7)];
Big.DP = 3;
console.log(await Promise.all(pending));
console.log(await Promise.all([3, 6, 7].map(async (n) => `${n}: ${await late(n)}`)));
