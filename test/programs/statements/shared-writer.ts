// An inner loop hands its results to an object of the program's, which writes them to a stream.
// overlap: 2
import { createWriteStream } from 'node:fs';
import { pause } from '../lib/pause.js';

class Pair {
  constructor(
    readonly x: number,
    readonly y: number,
  ) {}
  map(change: (n: number) => number): Pair {
    return new Pair(change(this.x), change(this.y));
  }
}

class Sheet {
  readonly stream = createWriteStream('sheet.txt');
  line(text: string): void {
    this.stream.write(`${text}\n`);
  }
  put(pair: Pair): void {
    const { x, y } = pair.map((n) => Math.sqrt(n));
    this.line(`${x} ${y}`);
  }
}

function measure(x: number, y: number): Pair {
  for (let n = 0; n < 2; n++) pause(10);
  return new Pair(x + y, x * y);
}

const sheet = new Sheet();
// @task
for (let y = 0; y < 3; y++) {
  for (let x = 0; x < 3; x++) {
    const pair = measure(x, y);
    sheet.put(pair);
  }
}
