// The scout's thread. It is not in the pool, so that it starts while the pool does.
import { workerData } from 'node:worker_threads';
import { Scout } from '../scout/thread.js';
import { answerProbes } from '../shared/probe.js';
import { Board, endThread, Role, type Setup } from '../shared/board.js';
import { prepareScout } from '../effects/prepare.js';

const setup = workerData as Setup;
const scout = new Scout(new Board(setup, Role.Scout));
// The scout may wait for nothing but a promise.
setInterval(() => {}, 1 << 30);
answerProbes(endThread);
prepareScout(setup);
const { tap } = setup;
void scout.run(tap && (async () => (await import('../plugins/monitor/record/scout.js')).tappedEpoch(tap)));
