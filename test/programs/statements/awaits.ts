// A round that awaits takes the same microtasks as it does sequentially, in place and on a worker.
// overlap: 2
import { readFile, writeFile } from 'node:fs/promises';
import { pause } from '../lib/pause.js';

async function work(n: number): Promise<number> {
  pause(10);
  await null;
  return n + 1;
}
const order: string[] = [];

async function chain(name: string, count: number): Promise<string> {
  // @task
  for (let i = 0; i < count; i++) {
    pause(5);
    const a = i % 2 ? await work(i) : i;
    if (a === 2 && name === 'b') continue;
    const b = await work(a);
    order.push(`${name}${b}`, `${await work(b)}`);
    if ((await work(b)) === 6) return `${name} left at ${i}`;
  }
  return name;
}
async function ticks(): Promise<void> {
  for (let tick = 0; tick < 40; tick++) order.push(String(await tick));
}
console.log(await Promise.all([chain('a', 5), ticks(), chain('b', 3)]), order.join());

async function* names(): AsyncGenerator<string> {
  yield* ['ash', 'birch', 'cedar'];
}
const sizes = new Map<string, number>();
// @task
for await (const name of names()) await writeFile(`${name}.txt`, name.repeat(await work(name.length)));

// @task @in {file} `${name}.txt` @out target
for (const name of ['ash', 'birch', 'cedar', 'missing']) {
  const target = `${name}.out`;
  try {
    const text = await readFile(`${name}.txt`, 'utf8');
    pause(40);
    await writeFile(target, text.toUpperCase());
    sizes.set(name, text.length);
  } catch (error) {
    sizes.set((error as NodeJS.ErrnoException).code!, 0);
  }
}
console.log(sizes);
