// On the coordinator's thread. The run's workers block while they wait, so this holds the socket for them.
import type { Socket } from 'node:net';
import { BroadcastChannel } from 'node:worker_threads';
import { codeOf } from '../../effects/files/store/disk.js';
import type { Board } from '../../shared/board.js';
import {
  type FromResident,
  listenOn,
  type Marks,
  type ResidentSettings,
  sendOn,
  type WarmOrder,
} from './messages.js';
import { connectTo, residentAt, stopResident } from './registry.js';
import {
  channelName,
  COLD_CAUSES,
  type ColdCause,
  type WarmSetup,
  warmWords,
  type WarmWords,
} from './setup.js';

/** `stale` says that a call has met what an earlier run left. */
export type ToRelay = WarmOrder | Marks | { readonly kind: 'stale'; readonly serial: string };
/** `again` asks for the order anew, for a fresh process. */
export type FromRelay =
  Extract<FromResident, { serial: string }> | { readonly kind: 'again'; readonly serial: string };

const TICK_MS = 20;
const RETRY_MS = 5;
/** These are counted in ticks, so a run that is itself suspended does not take the other for stuck. */
const SILENCE_MS = 3000;
const START_MS = 15_000;

export class Relay {
  readonly #board: Board;
  readonly #setup: WarmSetup;
  readonly #words: WarmWords;
  readonly #channels: BroadcastChannel[];
  /** By worker: the order for which it waits. */
  readonly #orders = new Map<number, WarmOrder>();
  readonly #ticker = setInterval(() => this.#tick(), TICK_MS);
  #socket: Socket | undefined;
  #isReady = false;
  /** A run starts at most one resident process. */
  #hasStarted = false;
  #patienceMs = SILENCE_MS;

  constructor(board: Board) {
    const { setup } = board;
    this.#board = board;
    this.#setup = setup.warm!;
    this.#words = warmWords(setup.workers, this.#setup.words);
    this.#channels = Array.from({ length: setup.workers }, (_, worker) => {
      const channel = new BroadcastChannel(channelName(setup, worker));
      channel.onmessage = (event) => this.#hearWorker(worker, (event as { data: ToRelay }).data);
      return channel;
    });
    if (!this.#isCold) this.#connect();
  }

  get #isCold(): boolean {
    return this.#words.cold.get() !== 0;
  }

  #connect(): void {
    const { link, cwd, argv, execArgv, idleMs, limitBytes } = this.#setup;
    const socket = (this.#socket = connectTo(link));
    const context = { argv, execArgv, cwd, env: { ...process.env } as Record<string, string> };
    const { pid, ppid } = process;
    const startMs = Date.now() - 1000 * process.uptime();
    let isAbsent = false;
    socket.on('connect', () => {
      const { manifest } = this.#board.setup;
      sendOn(socket, { kind: 'open', run: { manifest, context, pid, ppid, startMs, idleMs, limitBytes } });
    });
    socket.on('error', (error) => (isAbsent = ['ENOENT', 'ECONNREFUSED'].includes(codeOf(error) ?? '')));
    socket.on('close', () => {
      if (this.#socket !== socket) return;
      if (this.#isReady || (this.#hasStarted && !isAbsent)) return this.#goCold('lost');
      if (!this.#hasStarted) this.#start();
      setTimeout(() => this.#socket === socket && this.#connect(), RETRY_MS);
    });
    listenOn<FromResident>(socket, (message) => this.#hearResident(message));
  }

  #start(): void {
    const { link, entry, flags, program, cwd, owner } = this.#setup;
    const { workers, terminal, checkpoint } = this.#board.setup;
    const settings: ResidentSettings = {
      link,
      program,
      cwd,
      owner,
      workers,
      terminal,
      hasCheckpoint: !!checkpoint,
    };
    const fail = (): void => (this.#isReady ? undefined : this.#goCold('unstarted'));
    this.#hasStarted = true;
    this.#patienceMs = START_MS;
    const { spawn } = process.getBuiltinModule('node:child_process');
    try {
      // It holds none of the program's streams, whose readers would wait for it.
      spawn(process.execPath, [...flags, entry, JSON.stringify(settings)], {
        cwd,
        detached: true,
        stdio: 'ignore',
      })
        .on('error', fail)
        .on('exit', fail)
        .unref();
    } catch {
      fail();
    }
  }

  #hearResident(message: FromResident): void {
    this.#patienceMs = SILENCE_MS;
    if ('serial' in message) {
      if (this.#orders.get(message.worker)?.serial !== message.serial) return;
      if (message.kind === 'report' || message.kind === 'returned') this.#orders.delete(message.worker);
      this.#tell(message.worker, message);
    } else if (message.kind === 'ready') {
      this.#isReady = true;
      this.#words.earlierRuns.set(message.earlierRuns);
      for (const order of this.#orders.values()) sendOn(this.#socket!, order);
    } else if (message.kind === 'busy') this.#goCold('busy');
    else if (message.kind === 'stale') this.#replace();
  }

  #hearWorker(worker: number, message: ToRelay): void {
    if (message.kind === 'stale') {
      if (this.#words.earlierRuns.get() > 0) this.#replace();
      return this.#tell(worker, { kind: 'again', serial: message.serial });
    }
    if (message.kind === 'order') {
      this.#close(worker);
      this.#orders.set(worker, message);
    }
    if (this.#isReady) sendOn(this.#socket!, message);
  }

  #tick(): void {
    if (this.#isCold) return clearInterval(this.#ticker);
    // The call was squashed, and its thread has been ended.
    for (const { worker, call } of this.#orders.values())
      if (this.#board.workers[worker].current.get() !== call + 1) this.#close(worker);
    if (this.#words.differs.exchange(1, 0) === 1 && this.#words.earlierRuns.get() > 0) this.#replace();
    if ((this.#patienceMs -= TICK_MS) > 0) return;
    void this.#stop();
    this.#goCold('stuck');
  }

  #close(worker: number): void {
    const order = this.#orders.get(worker);
    this.#orders.delete(worker);
    if (order && this.#isReady) sendOn(this.#socket!, { kind: 'close', worker, serial: order.serial });
  }

  /** Nothing of what the old process has done is left. */
  #replace(): void {
    if (this.#hasStarted) return this.#goCold('unstarted');
    for (const { worker, serial } of this.#isReady ? this.#orders.values() : []) {
      this.#orders.delete(worker);
      this.#tell(worker, { kind: 'again', serial });
    }
    this.#words.earlierRuns.set(0);
    this.#patienceMs = START_MS;
    const stopped = this.#stop();
    this.#hangUp();
    void stopped.then(() => this.#isCold || this.#connect());
  }

  async #stop(): Promise<void> {
    const info = residentAt(this.#setup.link);
    if (info) await stopResident(info).catch(() => {});
  }

  #goCold(cause: ColdCause): void {
    this.#words.cold.exchange(0, Object.keys(COLD_CAUSES).indexOf(cause) + 1);
    this.#hangUp();
    for (const mail of this.#words.mail) mail.wake();
  }

  #hangUp(): void {
    this.#socket?.destroy();
    this.#socket = undefined;
    this.#isReady = false;
  }

  #tell(worker: number, message: FromRelay): void {
    this.#channels[worker].postMessage(message);
    this.#words.mail[worker].wake();
  }
}
