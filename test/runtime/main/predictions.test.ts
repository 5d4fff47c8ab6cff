import test from 'ava';
import type { Pool } from '../../../runtime/main/pool.js';
import { Predictions } from '../../../runtime/main/predictions.js';
import { Word } from '../../../runtime/shared/board.js';
import { CallState } from '../../../runtime/shared/slots.js';

test('the main program waits only once for inputs that do not come, and takes them if they do', (t) => {
  let waits = 0;
  let state = CallState.Waiting;
  const board = {
    get: (word: Word) => Number(word === Word.Issued),
    tellScout() {},
    setup: { manifest: { tasks: [] } },
    slots: { state: () => state },
  };
  const pool = { board, sleptMs: 0, waitUntil: () => ++waits === 0 };
  const epoch = new Predictions(pool as unknown as Pool, 1, 0, () => Infinity);
  t.deepEqual([epoch.peek(), epoch.nextFrame(), epoch.hasNext()], [undefined, undefined, false]);
  t.is(waits, 1);
  state = CallState.Ready;
  t.is(epoch.peek(), 0);
});
