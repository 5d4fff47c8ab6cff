// Each thread has its own defaults and subscribers, and a task must see the program's.
// overlap: 2
import { channel, subscribe } from 'node:diagnostics_channel';
import { EventEmitter } from 'node:events';
import { getDefaultHighWaterMark, setDefaultHighWaterMark } from 'node:stream';
import { inspect } from 'node:util';
import { pause } from '../lib/pause.js';

/** @task */
function look(n: number): string {
  pause(20);
  const nested = inspect({ a: { b: { c: { d: n } } } });
  return `${new EventEmitter().getMaxListeners()} ${getDefaultHighWaterMark(true)} ${nested}`;
}

/** @task */
function change(n: number): void {
  pause(20);
  setDefaultHighWaterMark(true, n);
}

/** @task */
function announce(n: number): void {
  pause(20);
  channel('progress').publish(n);
}

EventEmitter.defaultMaxListeners = 50;
inspect.defaultOptions.depth = Infinity;
for (let n = 0; n < 4; n++) console.log(look(n));
for (let n = 1; n < 4; n++) {
  change(n);
  console.log(look(n));
}
subscribe('progress', (n) => console.log('heard', n));
for (let n = 0; n < 4; n++) announce(n);
