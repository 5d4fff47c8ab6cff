import { setTimeout as sleep } from 'node:timers/promises';
import { serialize } from 'node:v8';
import type { Hints } from '../../../manifest.js';
import type { Board } from '../../../shared/board.js';
import { now } from '../../../shared/clock.js';
import { Field, Payload, CallState } from '../../../shared/slots.js';
import type { Reason } from '../../../shared/reasons.js';
import type { Resources } from '../../../shared/resources.js';
import { messageOf } from '../problem.js';
import type { CheckpointThread } from './checkpoint-thread.js';
import { Demand } from './demand.js';
import { RemoteCall } from './remote-call.js';
import type { LocalHost } from './host.js';
import type { Orders } from './orders.js';

export interface IntakeListener {
  /** Its order is written. */
  prepared(remoteCall: RemoteCall): void;
  /** It needs no host: it was replayed, or with a reason, cannot travel. */
  settled(remoteCall: RemoteCall, reason?: Reason | string): void;
  /** Whether an earlier call really has to run. */
  runsBefore(call: number): boolean;
}

const AT_ONCE = 8;
const MOST_DEMANDS = 4096;
/** How long a call waits for the main program to retire one more replayed call. */
const TURN_PATIENCE_MS = 250;

/** Takes the calls that the scout has queued, and gets them ready to be placed. */
export class Intake {
  /** In program order. */
  readonly claimed: RemoteCall[] = [];
  readonly #board: Board;
  readonly #parts: {
    orders: Orders;
    checkpoint: CheckpointThread | undefined;
    master: LocalHost;
    addOns: readonly (string | undefined)[];
  };
  readonly #listener: IntakeListener;
  readonly #demands = new Map<string, Demand>();
  #underWay = 0;

  constructor(
    board: Board,
    parts: {
      orders: Orders;
      checkpoint: CheckpointThread | undefined;
      master: LocalHost;
      addOns: readonly (string | undefined)[];
    },
    listener: IntakeListener,
  ) {
    this.#board = board;
    this.#parts = parts;
    this.#listener = listener;
  }

  claim(): RemoteCall[] {
    const board = this.#board;
    const remoteCalls: RemoteCall[] = [];
    for (let call; (call = board.claim(board.setup.workers)) >= 0;) {
      const task = board.slots.get(call, Field.Task);
      const { costMs, values, resources } = board.slots.readData<Hints>(call, Payload.Hints) ?? {};
      const remoteCall = new RemoteCall(call, task, costMs, this.#demandOf(task, values, resources));
      this.claimed.splice(this.claimed.findLastIndex((other) => other.call < call) + 1, 0, remoteCall);
      remoteCalls.push(remoteCall);
    }
    return remoteCalls;
  }

  /** Starts on the oldest, if it can. One that the main program awaits need not queue behind slow ones. */
  prepareNext(): boolean {
    const [remoteCall] = this.claimed;
    if (!remoteCall || (this.#underWay >= AT_ONCE && remoteCall.call !== this.#board.program.awaits.get()))
      return false;
    this.claimed.shift();
    if (remoteCall.stage !== 'claimed') return true;
    remoteCall.stage = 'preparing';
    const body = this.#parts.checkpoint
      ? this.#lookUp(remoteCall, this.#parts.checkpoint)
      : this.#parts.orders.write(remoteCall);
    if (body instanceof Promise) void this.#await(remoteCall, body);
    else this.#listener.prepared(Object.assign(remoteCall, { body }));
    return true;
  }

  async #await(remoteCall: RemoteCall, writing: Promise<RemoteCall['body']>): Promise<void> {
    this.#underWay++;
    try {
      remoteCall.body = await writing;
      if (remoteCall.stage === 'preparing') this.#listener.prepared(remoteCall);
    } catch (error) {
      if (remoteCall.stage === 'preparing')
        this.#listener.settled(remoteCall, `could not be sent to a worker (${messageOf(error)})`);
    }
    this.#underWay--;
    this.#board.futexes.workers.wake();
  }

  async #lookUp(remoteCall: RemoteCall, checkpoint: CheckpointThread): Promise<RemoteCall['body']> {
    const isLive = (): boolean => remoteCall.stage === 'preparing';
    if (checkpoint.hasRecords) await this.#parts.orders.awaitInputs(remoteCall);
    for (const isInTurn of checkpoint.hasRecords ? [false, true] : []) {
      if ((isInTurn && !(await this.#awaitTurn(remoteCall))) || !isLive()) break;
      remoteCall.stage = 'looking';
      const finding = await checkpoint.ask({ kind: 'look up', call: remoteCall.call, isInTurn });
      remoteCall.stage = 'preparing';
      if (finding === 'replayed') this.#listener.settled(remoteCall);
      if (finding !== 'other files') break;
    }
    return isLive() ? this.#parts.orders.write(remoteCall) : undefined;
  }

  /** A call may miss its record only because its files are not there yet, while the main program is catching up. */
  async #awaitTurn({ call }: RemoteCall): Promise<boolean> {
    const board = this.#board;
    for (let retired = -1, end = 0; board.program.awaits.get() !== call; await sleep(1)) {
      if (board.program.retired.get() !== retired)
        [retired, end] = [board.program.retired.get(), now() + TURN_PATIENCE_MS];
      const isOver = retired > call || board.slots.state(call) !== CallState.Running;
      if (isOver || now() > end || this.#listener.runsBefore(call)) return false;
    }
    return true;
  }

  #demandOf(task: number, values: readonly unknown[] = [], resources?: Resources): Demand {
    const size = resources && { cores: resources.cores ?? 1, memoryGb: resources.memoryGb ?? 0 };
    const key =
      values.length > 0 || size ? `${task} ${serialize([values, size]).toString('latin1')}` : `${task}`;
    if (this.#demands.size === MOST_DEMANDS) this.#demands.clear();
    if (!this.#demands.has(key)) {
      const { addOns, master } = this.#parts;
      this.#demands.set(
        key,
        new Demand(this.#board.setup.manifest.tasks[task], values, addOns[task], master, size),
      );
    }
    return this.#demands.get(key)!;
  }
}
