import test from 'ava';
import { setThreadLock, uninterrupted } from '../../../runtime/effects/io/native.js';
import { Board, type Setup } from '../../../runtime/shared/board.js';
import { closeToAddOns, nativeLockOf } from '../../../runtime/shared/native-lock.js';

/** One worker, whose call has been stopped. */
function stoppedWorker(): Board {
  const setup = { workers: 1, manifest: { tasks: [] }, ...Board.createBuffers(1, 0) };
  const board = new Board(setup as unknown as Setup, 0);
  board.enqueue(0, false);
  board.cancel(board.claim(0));
  return board;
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
