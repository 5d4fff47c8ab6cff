// A walk over folders that calls another task, and errors that pass through split calls.
// overlap: 2
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';

function plant(folder: string, depth: number): void {
  mkdirSync(folder);
  for (let i = 0; i < 3; i++) writeFileSync(`${folder}/${i}.txt`, folder.repeat(i));
  for (let i = 0; i < depth; i++) plant(`${folder}/d${i}`, i);
}

/** @task @in source @out target */
function convert(source: string, target: string): number {
  const text = readFileSync(source, 'utf8');
  writeFileSync(target, text.toUpperCase());
  return text.length;
}

/** @task */
function mirror(from: string, to: string): number {
  mkdirSync(to);
  let size = 0;
  for (const name of readdirSync(from).sort()) {
    const [source, target] = [`${from}/${name}`, `${to}/${name}`];
    size += statSync(source).isDirectory() ? mirror(source, target) : convert(source, target);
  }
  console.log(from, size);
  return size;
}

class Rejected extends Error {}

/** @task */
function check(id: number, depth: number): number {
  if (id % 11 === 10) throw new Rejected(`at ${id}`);
  if (depth === 0) return id;
  try {
    return check(2 * id, depth - 1) + check(2 * id + 1, depth - 1);
  } catch (error) {
    if (depth < 4) throw error;
    writeFileSync('rejected.log', `${id} ${(error as Error).message}\n`, { flag: 'a' });
    return check(id + 100, 1);
  } finally {
    if (depth > 3) console.log('left', id);
  }
}

/** @task */
function trial(seed: number): number {
  if (seed === 23) throw new RangeError('diverged');
  return seed / 7;
}

/** @task */
function experiment(first: number): number[] {
  const scores: number[] = [];
  try {
    for (let seed = first; seed < first + 16; seed++) scores.push(trial(seed));
  } catch (error) {
    console.log(first, String(error));
  }
  scores.push(trial(-first));
  return scores;
}

plant('in', 4);
console.log(mirror('in', 'out'));
// @barrier
console.log(check(1, 6));
// @barrier
try {
  check(1, 3);
} catch (error) {
  console.log(error instanceof Rejected, String(error));
}
// @barrier
console.log(experiment(10), experiment(30));
