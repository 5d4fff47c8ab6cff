import test from 'ava';
import type { Pool } from '../../../runtime/main/pool.js';
import { Predictions } from '../../../runtime/main/predictions.js';
import { Board, Role, type Setup } from '../../../runtime/shared/board.js';
import { CallState, Field } from '../../../runtime/shared/slots.js';

test('the main program waits only once for inputs that do not come, and takes them if they do', (t) => {
  let waits = 0;
  const setup = { workers: 1, manifest: { tasks: [] }, ...Board.createBuffers(1, 0) };
  const board = new Board(setup as unknown as Setup, Role.Main);
  board.scout.issued.set(1);
  const pool = { board, sleptMs: 0, waitUntil: () => ++waits === 0 };
  const epoch = new Predictions(pool as unknown as Pool, 1, 0, () => Infinity, []);
  t.deepEqual([epoch.peek(), epoch.nextFrame(), epoch.hasNext()], [undefined, undefined, false]);
  t.is(waits, 1);
  board.enqueue(0, false);
  t.is(epoch.peek(), 0);
});

test('a running @unordered call keeps its epoch open only if it is allowed an outside effect', (t) => {
  const closes = (actsAhead) => {
    const setup = { workers: 1, manifest: { tasks: [{ unordered: true }] }, ...Board.createBuffers(1, 1) };
    const board = new Board(setup as unknown as Setup, Role.Main);
    board.slots.set(0, Field.Task, 0);
    board.scout.issued.set(1);
    board.enqueue(0, false);
    t.true(board.slots.start(0, 0));
    t.is(board.slots.state(0), CallState.Running);
    return new Predictions({ board, sleptMs: 0 } as unknown as Pool, 1, 0, () => Infinity, [
      actsAhead,
    ]).close();
  };
  t.deepEqual([closes(true), closes(false)], [false, true]);
});
