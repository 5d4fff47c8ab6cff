import { MessageChannel, receiveMessageOnPort, Worker, type MessagePort } from 'node:worker_threads';
import { describeTerminal, type Terminal } from '../../effects/io/output.js';
import { now } from '../../shared/clock.js';
import { startThread } from '../../shared/start.js';
import type { TrialAnswer, ExaminedCall, Watchlist } from './protocol.js';

/** The program is held meanwhile, so an async task that waits for it would never end. */
const LONGEST_ASYNC_CALL_MS = 60_000;
/** A task that reads a spoilt `@out` may never end either. Later runs get so much, and a multiple of the first. */
const REPEATS_MS = 30_000;
const REPEATS_FACTOR = 100;

/** The words that the two threads share. */
export const Bell = { Rings: 0, HasDied: 1 } as const;

export function ring(bell: Int32Array): void {
  Atomics.add(bell, Bell.Rings, 1);
  Atomics.notify(bell, Bell.Rings);
}

export interface TrialSetup {
  readonly watchlist: Watchlist;
  readonly terminal: Terminal;
  readonly port: MessagePort;
  readonly bell: Int32Array;
}

interface Connection {
  readonly worker: Worker;
  readonly port: MessagePort;
  readonly bell: Int32Array;
}

/** The program's end of the thread on which calls are tried. It blocks, so that nothing moves meanwhile. */
export class TrialThread {
  readonly #watchlist: Watchlist;
  #connection: Connection | undefined;

  constructor(watchlist: Watchlist) {
    this.#watchlist = watchlist;
  }

  examine(call: ExaminedCall): TrialAnswer {
    const { timeoutMs, isAsync } = this.#watchlist.tasks[call.task].info;
    const start = now();
    (this.#connection ??= this.#connect()).port.postMessage(call);
    const first = this.#receive(isAsync ? Math.max(timeoutMs ?? 0, LONGEST_ASYNC_CALL_MS) : Infinity);
    if (first.obstacle !== undefined) return first;
    const rest = this.#receive(REPEATS_MS + REPEATS_FACTOR * (now() - start));
    return { breaches: [...first.breaches, ...rest.breaches], obstacle: rest.obstacle };
  }

  #connect(): Connection {
    const { port1, port2 } = new MessageChannel();
    const bell = new Int32Array(new SharedArrayBuffer(2 * Int32Array.BYTES_PER_ELEMENT));
    const setup: TrialSetup = { watchlist: this.#watchlist, terminal: describeTerminal(), port: port2, bell };
    const worker = startThread(new URL('keeper.js', import.meta.url), {
      workerData: setup,
      transferList: [port2],
    });
    worker.on('error', () => {}).unref();
    return { worker, port: port1, bell };
  }

  #receive(limitMs: number): TrialAnswer {
    const { port, bell } = this.#connection!;
    for (;;) {
      const rings = Atomics.load(bell, Bell.Rings);
      const received = receiveMessageOnPort(port);
      if (received) return received.message as TrialAnswer;
      if (Atomics.load(bell, Bell.HasDied))
        return this.#giveUp('ends its thread, perhaps for lack of memory');
      if (Atomics.wait(bell, Bell.Rings, rings, limitMs) === 'timed-out')
        return this.#giveUp('does not end when it is tried on copies');
    }
  }

  #giveUp(obstacle: string): TrialAnswer {
    void this.#connection!.worker.terminate();
    this.#connection = undefined;
    return { breaches: [], obstacle };
  }
}
