// Async calls share large inputs, which their callers and they themselves change round their awaits.
import { readFile, writeFile } from 'node:fs/promises';

interface Row {
  n: number;
}

/** @task */
async function twice(data: { rows: Row[]; bytes: Uint8Array }, key: number): Promise<string> {
  const before = `${data.rows[key].n} ${data.bytes[0]}`;
  await readFile('in.txt');
  return `${before} ${data.rows[key].n} ${data.bytes[0]}`;
}

/** @task */
async function borrows(rows: Row[], key: number): Promise<number> {
  const row = Reflect.get(rows, key) as Row;
  Reflect.set(row, 'n', row.n + 1000);
  await readFile('in.txt');
  Reflect.set(row, 'n', row.n - 1000);
  return row.n;
}

await writeFile('in.txt', 'text');
const rows = Array.from({ length: 2000 }, (_, n) => ({ n }));
const data = { rows, bytes: new Uint8Array(8) };
console.log(await Promise.all([0, 1, 2, 3].map((key) => twice(data, key))));
const pending: Promise<string>[] = [];
for (let key = 0; key < 4; key++) pending.push(twice(data, key));
rows[2].n = data.bytes[0] = 7;
console.log(await Promise.all(pending));

const borrowed: Promise<number>[] = [];
for (let key = 0; key < 3; key++) borrowed.push(borrows(rows, key));
console.log(rows.slice(0, 3));
console.log(await Promise.all(borrowed), rows.slice(0, 3));
