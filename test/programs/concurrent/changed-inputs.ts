// The caller changes what a suspended call reads. The call sees the old values before its await, and the new after.
import { readFile, writeFile } from 'node:fs/promises';

class Box {
  #size = 0;
  grow(): void {
    this.#size++;
  }
  get size(): number {
    return this.#size;
  }
}

let round = 0;
const shared = { n: 0, seen: new Map<number, string>(), list: [] as number[], box: new Box() };
const bytes = new Uint8Array(4);

function view(): string {
  const { n, seen, list, box } = shared;
  return JSON.stringify([round, n, [...seen], list, box.size, [...bytes], process.env.STAGE]);
}

/** @task */
async function look(id: number): Promise<string> {
  const before = view();
  console.log('start', id, before);
  await readFile('in.txt');
  return `${before} ${view()}`;
}

async function inFunction(): Promise<void> {
  let label = 'first';
  /** @task */
  async function both(id: number): Promise<string> {
    const before = label;
    await readFile('in.txt');
    return `${id} ${before} ${label}`;
  }
  const calls = [0, 1, 2].map(both);
  label = 'second';
  console.log(await Promise.all(calls));
}

await writeFile('in.txt', 'text');
const pending: Promise<string>[] = [];
for (let id = 0; id < 4; id++) {
  pending.push(look(id));
  round++;
  shared.n++;
  shared.seen.set(id, `call ${id}`);
  shared.list.unshift(id);
  shared.box.grow();
  bytes[id] = 7;
  process.env.STAGE = `after ${id}`;
}
console.log(await Promise.all(pending), view());
await inFunction();
