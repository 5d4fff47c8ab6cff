// A callback that does nothing to be seen is dropped with its worker's call. Any other runs when it always did.
import { PassThrough } from 'node:stream';
import { createDeflate } from 'node:zlib';

/** @task */
function closes(n: number): number[] {
  createDeflate().close();
  new PassThrough().end('text');
  return [n];
}

/** @task */
function prints(n: number): number {
  process.nextTick(() => n % 2 && console.log('tick', n));
  return n;
}

/** @task */
function changesResult(n: number): number[] {
  const list = [n];
  const add = list.push.bind(list, -1);
  new PassThrough({ destroy: (_, done) => done(null) }).addListener('close', add).destroy();
  return list;
}

/** @task */
function readsLater(options: { isLoud: boolean }, n: number): number {
  queueMicrotask(() => options.isLoud && console.log('loud', n));
  return n;
}

const options = { isLoud: false };
const results: unknown[] = [];
for (let n = 0; n < 4; n++) results.push(closes(n), prints(n), changesResult(n), readsLater(options, n));
options.isLoud = true;
console.log(JSON.stringify(results));
setTimeout(() => console.log(JSON.stringify(results)));
