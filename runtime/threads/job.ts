// What piscina runs on each thread of the pool.
import { installFileView } from '../files/view.js';
import { installGuards } from '../io/guards.js';
import { captureWrite, installOutputCapture } from '../io/output.js';
import { Board, Role, type Setup } from './board.js';

export default async function job({ setup, thread }: { setup: Setup; thread: number }): Promise<never> {
  const board = new Board(setup, thread);
  const isScout = thread === (Role.Scout as number);
  const role = isScout
    ? new (await import('../scout/thread.js')).Scout(board)
    : new (await import('../worker/thread.js')).Worker(board, thread);
  installOutputCapture(setup.terminal);
  installFileView({ writeStandardStream: captureWrite });
  installGuards(isScout ? 'scout' : 'worker');
  return role.run();
}
