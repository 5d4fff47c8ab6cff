// A large input is changed between the calls of a loop, by way of the library or of a prototype.
import fs from 'node:fs';

/** @task */
function look(table: Uint8Array, round: number): string {
  return `${table[0]}:${round}`;
}

class Wrapper {
  constructor(readonly inner: { buffer: ArrayBuffer }) {}

  valueOf(): ArrayBuffer {
    return this.inner.buffer;
  }
}

/** @task */
function unwrap(wrapper: Wrapper): number {
  return wrapper.inner.buffer.byteLength;
}

const table = new Uint8Array(400_000);
const seen: string[] = [];

const wrapper = new Wrapper({ buffer: table.buffer });
unwrap(wrapper);
for (let round = 0; round < 9; round++) {
  seen.push(look(table, round));
  if (round > 4) Buffer.from(wrapper as any)[0]++;
}

const holder = { table };
const [link, name] = ['__proto__', 'borrowed'];
for (let round = 0; round < 9; round++) {
  seen.push(look(table, round));
  const heir: any = {};
  heir[link] = holder;
  if (round > 4) heir.table[0]++;
}
for (let round = 0; round < 9; round++) {
  seen.push(look(table, round));
  const probe: any = {};
  if (round > 4) {
    probe[link][name] = table;
    const other: any = {};
    other.borrowed[0]++;
    delete probe[link][name];
  }
}

const { _write } = process.stdout;
process.stdout._write = function (...args) {
  table[0]++;
  return _write.apply(this, args);
};
for (let round = 0; round < 9; round++) {
  seen.push(look(table, round));
  if (round > 4) console.log(round);
}
fs.writeFileSync('seen.txt', seen.join(' '));
console.log(seen.join(' '));
