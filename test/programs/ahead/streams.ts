// Lines and objects come from streams, which the program sees behave as they always do.
// overlap: 2
import { createReadStream, writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { PassThrough } from 'node:stream';
import { pause } from '../lib/pause.js';

/** @task */
function shout(line: string): string {
  pause(10);
  console.log('saw', line);
  return line.toUpperCase();
}

writeFileSync('in.txt', Array.from({ length: 20 }, (_, i) => `line ${i}\r\n`).join(''));
const input = createReadStream('in.txt', { highWaterMark: 64 });
const lines = createInterface({ input, crlfDelay: Infinity });
lines.on('newListener', (name) => console.log('listens to', String(name)));
const keys = Object.keys(lines).length;
for await (const line of lines) {
  if (line.endsWith('3')) continue;
  console.log(shout(line), lines.listenerCount('line'), Object.keys(lines).length - keys);
}
console.log(Object.hasOwn(lines, 'emit'));

const records = new PassThrough({ objectMode: true });
for (let id = 0; id < 10; id++) records.write({ id, name: `record ${id}` });
records.end();
for await (const { id, name } of records) {
  console.log(shout(name), records.readableLength);
  if (id === 6) break;
}
console.log(records.destroyed);

const rest = createInterface({ input: createReadStream('in.txt') });
console.log(await rest[Symbol.asyncIterator]().next());
for await (const line of rest) if (shout(line).endsWith('4')) break;
