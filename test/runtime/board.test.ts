import test from 'ava';
import { Board, type Setup } from '../../runtime/shared/board.js';

function claims(chooses: boolean) {
  const board = new Board(
    { workers: 1, manifest: { tasks: [] }, ...Board.createBuffers(1, 0) } as unknown as Setup,
    0,
  );
  board.scout.issued.set(10);
  board.enqueue(9, false);
  for (const call of [4, 7, 2, 5]) board.enqueue(call, true);
  return Array.from({ length: 6 }, () => board.claim(0, chooses));
}

test('calls that had to wait go first, each once, and oldest first if the worker chooses', (t) => {
  t.deepEqual(claims(false), [4, 7, 2, 5, 9, -1]);
  t.deepEqual(claims(true), [2, 4, 5, 7, 9, -1]);
});

test('a worker passes over the calls that it leaves to the main thread, until no others are left', (t) => {
  const board = new Board(
    { workers: 1, manifest: { tasks: [] }, ...Board.createBuffers(1, 0) } as unknown as Setup,
    0,
  );
  board.scout.issued.set(7);
  for (let call = 0; call < 7; call++) board.enqueue(call, false);
  board.sharing.reached.set(1);
  const claim = () => board.claim(0, false, 2);
  t.is(claim(), 3);
  board.slots.withdraw(1);
  t.deepEqual(Array.from({ length: 5 }, claim), [5, 6, 4, 2, -1]);
});
