// What piscina runs on each thread of the pool.
import { Worker } from '../worker/thread.js';
import { Board, type Setup } from '../shared/board.js';
import { prepareThread } from '../effects/prepare.js';

export default function job({ setup, thread }: { setup: Setup; thread: number }): Promise<never> {
  const worker = new Worker(new Board(setup, thread), thread);
  prepareThread(setup, 'worker');
  return worker.run();
}
