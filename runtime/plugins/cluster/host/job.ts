// What piscina runs on each thread of a remote worker.
import { Socket } from 'node:dgram';
import { Server } from 'node:net';
import { withCheckpoint } from '../../checkpoint/join.js';
import { Witness } from '../../checkpoint/witness.js';
import type { LowerLayerMaker } from '../../../effects/files/store/lower-layer.js';
import { markRemote } from '../../../effects/io/native.js';
import { refuse } from '../../../effects/io/refuse.js';
import { Board } from '../../../shared/board.js';
import { prepareWorker } from '../../../effects/prepare.js';
import { answerProbes } from '../../../shared/probe.js';
import { Payload } from '../../../shared/slots.js';
import { LocalExecutor } from '../../../worker/executor.js';
import { Worker } from '../../../worker/thread.js';
import { PathMappedApi } from '../code/path-mapping.js';
import { RemoteEnvironment } from './environment.js';
import { RemoteLowerLayer } from './lower-layer.js';
import { Line } from './line.js';
import { refuseThisHost } from './locality.js';
import { showMachine } from './machine.js';
import type { SessionSetup, Knowledge } from './talk.js';

/** Shows a task the master's files and environment. */
class RemoteApi extends PathMappedApi {
  readonly #board: Board;
  readonly #line: Line;
  readonly #environment: RemoteEnvironment;
  #contextText = '';

  constructor(board: Board, line: Line) {
    const { root, basics } = board.setup as SessionSetup;
    super(root);
    this.#board = board;
    this.#line = line;
    this.#environment = new RemoteEnvironment(line, basics);
  }

  override lowerLayerFor(call: number): LowerLayerMaker {
    return (umask) =>
      new RemoteLowerLayer(
        this.#line,
        this.root,
        this.#board.slots.readData<Knowledge>(call, Payload.Hints)!,
        umask,
      );
  }

  override enter(contextText: string): string {
    if (contextText !== this.#contextText)
      this.#environment.reset((JSON.parse(contextText) as { environment: string }).environment);
    this.#contextText = contextText;
    return super.enter(contextText);
  }
}

export default function job({ setup, thread }: { setup: SessionSetup; thread: number }): Promise<never> {
  const board = new Board(setup, thread);
  const worker = new Worker(board, thread);
  const line = new Line(board, thread);
  // The process keeps the master's time zone, even if the task must not see a variable for it.
  if (setup.basics.TZ === undefined) delete process.env.TZ;
  answerProbes();
  prepareWorker(setup);
  refuseThisHost();
  markRemote();
  showMachine(setup.machine);
  // These would answer for this machine, and nothing checks them at retirement.
  refuse(process, ['umask'], 'reads the umask');
  refuse(process, ['kill'], 'sends a signal');
  refuse(Server.prototype, ['listen'], 'listens on a port');
  refuse(Socket.prototype, ['bind', 'connect', 'send'], 'uses UDP');
  const executor = new LocalExecutor(board, new RemoteApi(board, line));
  // It has no checkpoint of its own, and only bears witness for the master's.
  const witness = setup.hasCheckpoint && new Witness(board.slots);
  return worker.run(witness ? withCheckpoint(executor, () => witness) : executor);
}
