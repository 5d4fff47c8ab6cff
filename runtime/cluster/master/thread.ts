// The dispatcher's thread. The main program blocks, and a cluster needs an event loop.
import { writeSync } from 'node:fs';
import { workerData } from 'node:worker_threads';
import { formatBytes, plural } from '../../monitor/words.js';
import { Board, Word, type Setup } from '../../threads/board.js';
import { connect } from '../broker.js';
import { ClusterProblem, messageOf } from '../problem.js';
import { Dispatcher } from './dispatcher.js';
import type { Tally } from './host.js';
import { packLuggage } from './luggage.js';

const setup = workerData as Setup;
const board = new Board(setup, setup.workers);

function describe({ name, calls, bytes: { master, peer, home } }: Tally): string {
  const moved = `; got ${formatBytes(master)} from here and ${formatBytes(peer)} from other workers, and sent ${formatBytes(home)} home`;
  return `superscalar: ${name.replace(/\p{Cc}/gu, ' ')} ran ${plural(calls, 'call')}${master + peer + home > 0 ? moved : ''}.\n`;
}

process.on('uncaughtExceptionMonitor', (error) => {
  if (board.get(Word.Joined) === 1) board.breakDown(error);
  else
    board.giveUp(
      error instanceof ClusterProblem
        ? error.message
        : `Cannot start the run on the cluster (${messageOf(error)}).`,
    );
});

const [redis, luggage] = await Promise.all([connect(setup.cluster!), packLuggage(setup)]);
const dispatcher = new Dispatcher(board, redis, luggage);
board.set(Word.Joined, 1);
board.ring(Word.MainBell);
await dispatcher.serve();

const tallies = [dispatcher.master.tally, ...dispatcher.peers.tallies.values()].filter(
  ({ calls }) => calls > 0,
);
if (setup.cluster!.report) writeSync(2, tallies.map(describe).join(''));
await dispatcher.peers.part();
board.set(Word.Parted, 1);
board.ring(Word.MainBell);
