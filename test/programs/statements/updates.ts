// Functions and methods that log, tally and fail between their pieces of work, also inside another task.
// overlap: 2
import { EventEmitter } from 'node:events';
import { pause } from '../lib/pause.js';

const events = new EventEmitter().on('step', (...parts) => console.log(...parts));
const counts = new Map<string, number>();
let sum = 0;

class Ledger {
  readonly entries: number[] = [];
  add(amount: number): void {
    if (this.entries.length === 3) throw new RangeError(`no room for ${amount}`);
    this.entries.push(amount);
  }
  /** @task */
  book(n: number): string {
    events.emit('step', 'booking', n);
    pause(20);
    const amount = n / 3;
    try {
      this.add(amount);
    } catch (error) {
      if (n % 2 === 0) throw error;
      return 'waiting list';
    }
    pause(20);
    sum += amount;
    return `booked ${sum}`;
  }
}
const ledger = new Ledger();
for (let n = 0; n < 7; n++) {
  try {
    console.log(ledger.book(n));
  } catch (error) {
    console.log(String(error), ledger.entries.shift());
  }
}

async function measure(text: string): Promise<string[]> {
  await null;
  pause(20);
  return text.split(' ');
}

/** @task */
async function scan(text: string, into: Map<string, number>): Promise<number> {
  const words = await measure(text);
  for (const word of words) into.set(word, (into.get(word) ?? 0) + 1);
  events.emit('step', into.size);
  return words.length;
}
for (const text of ['a rose is a rose', 'so it is', 'it is a rose']) console.log(await scan(text, counts));

async function lengths(texts: string[], order: unknown[]): Promise<void> {
  // @task
  for (const text of texts) {
    const words = await measure(text);
    pause(1);
    order.push(words.length);
  }
}

/** @task */
async function race(text: string): Promise<string> {
  const order: unknown[] = [];
  const ticks = async (): Promise<void> => {
    for (let tick = 0; tick < 9; tick++) order.push(`tick ${await tick}`);
  };
  await Promise.all([lengths([text, 'a b'], order), ticks()]);
  return order.join();
}
for (const text of ['a', 'b c d', 'e']) console.log(await race(text));
console.log(counts, sum, ledger);
