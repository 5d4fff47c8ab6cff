// Code that no loop names changes a large input between its calls, or on a worker.
import assert from 'node:assert';
import fs from 'node:fs';

function spy(holder: object, name: string, notice: () => void): void {
  const original = Reflect.get(holder, name) as (...args: unknown[]) => unknown;
  Reflect.set(holder, name, function (this: unknown, ...args: unknown[]) {
    notice();
    return original.apply(this, args);
  });
}

/** @task */
function look(table: Uint32Array, round: number): string {
  if (round === 99) throw new Error('no such round');
  return `${table[0]}:${round}`;
}

/** @task */
function bump(sheet: { rows: { value: number }[] }, round: number): number {
  const nothing = [] as unknown as [null];
  if (round > 2)
    sheet.rows.reduce<{ value: number } | null>((total, row) => {
      if (total && row.value === 1) total.value += 2;
      return null;
    }, ...nothing);
  return sheet.rows[0].value;
}

const table = new Uint32Array(200_000);
const seen: string[] = [];

class Label {
  static toString(): string {
    return `${table[0]++}`;
  }
}
class Maker {
  static of(n: number): number {
    return n;
  }
}

for (let round = 0; round < 9; round++) {
  seen.push(look(table, round));
  if (round > 4) seen.push(`${Label as unknown as string}`);
}
for (let round = 0; round < 9; round++) {
  seen.push(look(table, round));
  try {
    if (round > 4) assert.equal(table, null, 'differs');
  } catch (error) {
    (error as { actual: Uint32Array }).actual[0]++;
  }
}
spy(Maker, 'of', () => table[0]++);
for (let round = 0; round < 9; round++) seen.push(look(table, round > 4 ? Maker.of(round) : round));

const sheet = { rows: Array.from({ length: 9000 }, (_, value) => ({ value })) };
for (let round = 0; round < 7; round++) seen.push(`${bump(sheet, round)}`);

function lookAll(): string[] {
  const all = [1, 2, 99].map((round) => look(table, round));
  return all;
}
try {
  lookAll();
} catch (error) {
  seen.push(`${/Array\.map.*\n\s*at lookAll /.test((error as Error).stack!)}`);
}

spy(fs, 'existsSync', () => table[0]++);
for (let round = 0; round < 9; round++) {
  seen.push(look(table, round));
  if (round > 4) fs.existsSync('absent');
}
console.log(seen.join(' '), sheet.rows[0]);
