// The dispatcher's thread. The main program blocks, and a cluster needs an event loop.
import { writeSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { workerData } from 'node:worker_threads';
import type { Redis } from 'ioredis';
import { formatBytes, plural } from '../../monitor/words.js';
import { Board, type Setup } from '../../../shared/board.js';
import { now } from '../../../shared/clock.js';
import { connect, Unreachable } from '../broker.js';
import type { ClusterSettings } from '../settings.js';
import { Dispatcher } from './dispatcher.js';
import type { HostTally } from './host.js';
import { packJob } from './job.js';

const RETRY_MS = 250;

const setup = workerData as Setup;
const board = new Board(setup, setup.workers);

function describe({ name, calls, bytes: { master, peer, home } }: HostTally): string {
  const moved = `; got ${formatBytes(master)} from here and ${formatBytes(peer)} from other workers, and sent ${formatBytes(home)} home`;
  return `superscalar: ${name.replace(/\p{Cc}/gu, ' ')} ran ${plural(calls, 'call')}${master + peer + home > 0 ? moved : ''}.\n`;
}

/** It answered when the program started, so it may be restarting. */
async function reachBroker(settings: ClusterSettings): Promise<Redis> {
  for (const end = now() + settings.waitMs; ; await sleep(RETRY_MS)) {
    try {
      return await connect(settings);
    } catch (error) {
      if (!(error instanceof Unreachable) || now() > end) throw error;
    }
  }
}

process.on('uncaughtExceptionMonitor', (error) => board.breakDown(error));

const [redis, job] = await Promise.all([reachBroker(setup.cluster!), packJob(setup)]);
const dispatcher = new Dispatcher(board, redis, job);
await dispatcher.serve();

const tallies = [dispatcher.master.tally, ...dispatcher.peers.tallies.values()].filter(
  ({ calls }) => calls > 0,
);
if (setup.cluster!.report) writeSync(2, tallies.map(describe).join(''));
await dispatcher.peers.part();
board.hosts.parted.set(1);
board.futexes.main.wake();
