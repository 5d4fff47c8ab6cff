// The process that a worker keeps for one run. It stands where the main program and the scout stand on the master:
// it fills the slots of a board, and the same pool and the same workers run the calls.
import { deserialize } from 'node:v8';
import { stopPrograms } from '../../../effects/files/retire.js';
import { Board, Role } from '../../../shared/board.js';
import { ANY_CALL } from '../../../shared/control.js';
import { Keeper, loadPiscina } from '../../../worker/keeper.js';
import { installCode } from '../code/install.js';
import { clusterFile } from '../identity.js';
import type { Reply } from '../messages.js';
import { messageOf } from '../problem.js';
import { Calls } from './calls.js';
import { Exchange } from './exchange.js';
import { bytesOfCargo, remoteForm } from './loading.js';
import { batching, type FromSession, type SessionSetup, type ToSession } from './talk.js';

const send = batching<FromSession>((messages) => process.send!(messages, () => {}));
let [calls, exchange]: [Calls?, Exchange?] = [];

async function open({ run, slots, folder, files }: Extract<ToSession, { kind: 'open' }>): Promise<void> {
  process.chdir(folder);
  const root = `${folder}/code`;
  const archives = run.code.archives.map(({ digest }) => files[digest]);
  const manifest = { ...run.manifest, taskModule: await installCode(run.code, archives, root) };
  const setup: SessionSetup = {
    manifest,
    workers: slots,
    terminal: run.terminal,
    staging: `${folder}/staging`,
    root,
    basics: run.basics,
    machine: run.machine,
    hasCheckpoint: run.hasCheckpoint,
    futexes: new SharedArrayBuffer(4 * slots),
    ...Board.createBuffers(slots, manifest.tasks.length),
  };
  const board = new Board(setup, Role.Main);
  board.program.awaits.set(ANY_CALL);
  const keeper = new Keeper(board, clusterFile('host/job-entry.cjs'), stopPrograms);
  calls = new Calls(board, keeper, remoteForm(`${folder}/made`), send);
  exchange = new Exchange(setup, calls, send);
  send({ kind: 'ready' });
}

loadPiscina();
process.on('message', (messages: ToSession[]) => {
  for (const message of messages) {
    if (message.kind === 'open') {
      open(message).catch((error: unknown) =>
        send({ kind: 'refused', reason: `it could not install the code (${messageOf(error)})` }),
      );
    } else if (message.kind === 'order') calls!.start(message.order, message.files);
    else if (message.kind === 'reply') {
      const { id, body, files } = message;
      exchange!.reply({ ...(deserialize(bytesOfCargo(body, files)) as Reply), id, files });
    } else if (message.kind === 'urge') calls!.urge(message);
    else calls![message.kind](message.attempt);
  }
});
// A thread in a long call would hold up an orderly exit.
process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
// A batch system signals all of a job's processes, and it is for the daemon to drain.
for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => {});
