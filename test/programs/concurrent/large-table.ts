// Async calls that are awaited at once look into one large table, which the program changes between them.
import { readFile, writeFile } from 'node:fs/promises';

interface Row {
  n: number;
}

/** @task */
async function look(table: Map<number, Row>, key: number): Promise<Row> {
  const row = table.get(key)!;
  await null;
  return table.get(row.n + 1)!;
}

/** @task */
async function lookAfterReading(table: Map<number, Row>, key: number): Promise<number> {
  const before = table.get(key)!.n;
  const text = await readFile('in.txt', 'utf8');
  return before + table.get(key)!.n + text.length;
}

await writeFile('in.txt', 'text');
const table = new Map(Array.from({ length: 20_000 }, (_, n) => [n, { n }]));
for (let key = 0; key < 8; key++) {
  const row = await look(table, key);
  console.log(row.n, row === table.get(key + 1));
  if (row.n === 4) table.get(5)!.n = 100;
}
for (let key = 0; key < 4; key++) console.log(await lookAfterReading(table, key));
