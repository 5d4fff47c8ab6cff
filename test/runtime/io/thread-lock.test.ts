import test from 'ava';
import { setThreadLock, uninterrupted } from '../../../runtime/effects/io/native.js';
import { WorkerWord, type Board } from '../../../runtime/shared/board.js';
import { closeToAddOns, nativeLockOf } from '../../../runtime/shared/native-lock.js';

/** One worker, whose call has been stopped. */
function stoppedWorker(): Board {
  const words = new Int32Array(64);
  words[WorkerWord.Current] = words[WorkerWord.Cancelled] = 1;
  return {
    get: () => 0,
    getOf: (_: number, word: number) => words[word],
    exchangeOf: (_: number, word: number, from: number, to: number) =>
      Atomics.compareExchange(words, word, from, to),
  } as unknown as Board;
}

test('a worker is not ended while its inspector answers, and asks nothing once it is to be ended', (t) => {
  const board = stoppedWorker();
  setThreadLock(nativeLockOf(board, 0));
  const mayEnd: boolean[] = [];
  const ask = (): void => uninterrupted(() => void mayEnd.push(closeToAddOns(board, 0)));
  ask();
  t.true(closeToAddOns(board, 0));
  ask();
  t.deepEqual(mayEnd, [false]);
});
