import type { Socket } from 'node:net';
import { BroadcastChannel, type MessagePort, receiveMessageOnPort } from 'node:worker_threads';
import { Board, Role, type Setup } from '../../../shared/board.js';
import { ANY_CALL } from '../../../shared/control.js';
import { CallState, Field, HANDOVER, Payload } from '../../../shared/slots.js';
import { Turns } from '../../../shared/turns.js';
import { Keeper } from '../../../worker/keeper.js';
import type { OutsideReads } from '../../checkpoint/record.js';
import { Calls } from '../../cluster/host/calls.js';
import type { FromSession } from '../../cluster/host/talk.js';
import type { AttemptId } from '../../cluster/messages.js';
import { type CallNews, type ResidentSettings, sendOn, type ToResident, type WarmRun } from '../messages.js';
import { isRunning } from '../registry.js';
import { BLANK_MANIFEST, localForm, type Trip } from './board.js';
import { type PremiseNews, Premises, PREMISES_CHANNEL } from './premises.js';

/** With more tasks, the rest have no words in `Turns`, which only predicts. */
const MOST_TASKS = 4096;
const PULSE_POLL_MS = 5;
/** Stopping a call costs its thread all that it has warmed up, so one that outlasts its run may take this long. */
const PARTING_MS = 2000;
const EXIT_MS = 200;

/** The threads of a resident process, and the calls of the run that has them. */
export class ResidentWorkers {
  readonly #board: Board;
  readonly #keeper: Keeper;
  readonly #calls: Calls;
  readonly #premises = new Premises();
  readonly #channel = new BroadcastChannel(PREMISES_CHANNEL);
  readonly #trips = new Map<AttemptId, Trip>();
  /** By thread of the run: how many of the loaded files its checkpoint has been told of. */
  readonly #knownFiles = new Map<string, number>();
  readonly #turns: Int32Array;
  #socket: Socket | undefined;
  #run: WarmRun | undefined;
  #runs = 0;
  #attempts = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor({ workers, terminal, hasCheckpoint }: ResidentSettings, staging: string) {
    const buffers = { ...Board.createBuffers(workers, 1), turns: Turns.createBuffer(MOST_TASKS) };
    const setup: Setup = {
      manifest: BLANK_MANIFEST,
      workers,
      terminal,
      staging,
      keepsOutcomes: hasCheckpoint,
      ...buffers,
    };
    const board = (this.#board = new Board(setup, Role.Main));
    board.program.awaits.set(ANY_CALL);
    this.#keeper = new Keeper(board, new URL('job-entry.cjs', import.meta.url), () => {});
    this.#turns = new Int32Array(buffers.turns);
    this.#calls = new Calls(board, this.#keeper, localForm(this.#trips), (message) => this.#pass(message));
    this.#channel.onmessage = (event) =>
      this.#premises.add((event as { data: PremiseNews }).data, this.#run!.context);
    void this.#stopCancelled();
  }

  /** Whether the run would find all that the threads have kept as they found it. */
  fits({ context }: WarmRun): boolean {
    // A call of the last run could yet load something, which this check would miss.
    for (const trip of this.#trips.values()) if (this.#threadOf(trip)) this.#board.cancel(trip.call!);
    this.#keeper.stopCancelled();
    this.#hearThreads();
    return this.#premises.holdIn(context);
  }

  open(run: WarmRun, socket: Socket): void {
    this.#closeAll();
    this.#knownFiles.clear();
    process.chdir(run.context.cwd);
    [this.#run, this.#socket] = [run, socket];
    Object.assign(this.#board.setup, { manifest: run.manifest });
    this.#board.slots.putData(HANDOVER, Payload.Hints, [++this.#runs, run]);
    if (run.manifest.tasks.some(({ isAsync }) => isAsync))
      this.#timer = setInterval(() => this.#passPulses(), PULSE_POLL_MS);
  }

  close(): void {
    this.#socket = undefined;
    clearInterval(this.#timer);
    for (const attempt of this.#trips.keys()) this.#calls.recall(attempt);
    const until = Date.now() + PARTING_MS;
    // A program that has only given its workers up still needs the cores.
    this.#timer = setInterval(
      () => (isRunning(this.#run!.pid) || Date.now() > until) && this.#closeAll(),
      EXIT_MS,
    );
  }

  hear(message: Exclude<ToResident, { kind: 'open' }>): void {
    if (message.kind === 'order') {
      const attempt = ++this.#attempts;
      const { task, body, files } = message;
      this.#trips.set(attempt, { run: this.#runs, order: message });
      // The run itself knows which calls are not worth trying.
      this.#turns.fill(0);
      this.#calls.start({ kind: 'order', attempt, task, body, sought: [] }, files);
      return this.#calls.urge({ kind: 'urge', attempt, follows: true, mayYield: false });
    }
    for (const [attempt, trip] of this.#trips) {
      if (trip.run !== this.#runs || trip.order.serial !== message.serial) continue;
      if (message.kind === 'close') this.#calls.close(attempt);
      else
        for (const word of ['accompanied', 'watched'] as const)
          if (message[word]) this.#threadOf(trip)?.[word].set(trip.call! + 1);
    }
  }

  #closeAll(): void {
    clearInterval(this.#timer);
    for (const attempt of this.#trips.keys()) this.#calls.close(attempt);
  }

  /** A thread asks to be replaced once it has used up one of Node's warnings. */
  async #stopCancelled(): Promise<never> {
    for (const { coordinator } = this.#board.futexes; ;) {
      const seen = coordinator.get();
      this.#keeper.stopCancelled();
      await coordinator.sleepAsync(seen);
    }
  }

  #hearThreads(): void {
    for (let heard; (heard = receiveMessageOnPort(this.#channel as unknown as MessagePort));)
      this.#premises.add(heard.message as PremiseNews, this.#run!.context);
  }

  #threadOf({ call }: Trip): Board['workers'][number] | undefined {
    const { slots, workers } = this.#board;
    const hasThread =
      call !== undefined && [CallState.Running, CallState.Suspended].includes(slots.state(call));
    return hasThread ? workers[slots.get(call, Field.Worker)] : undefined;
  }

  /** By these the main program tells an async call that only waits from one that computes. */
  #passPulses(): void {
    for (const trip of this.#trips.values()) {
      const [before, pulses] = [trip.pulses, this.#threadOf(trip)?.pulse.get()];
      trip.pulses = pulses;
      const hasStarted =
        before !== undefined && pulses !== undefined && this.#board.slots.started(trip.call!) > 0;
      if (hasStarted && pulses > before) this.#send(trip, { kind: 'pulses', count: pulses - before });
    }
  }

  #pass(message: FromSession): void {
    const trip = 'attempt' in message ? this.#trips.get(message.attempt) : undefined;
    if (trip === undefined) return;
    if (message.kind === 'report' || message.kind === 'returned') this.#trips.delete(message.attempt);
    if (message.kind === 'report') {
      const { state, started, ended, body } = message;
      this.#hearThreads();
      const reads = this.#board.setup.keepsOutcomes ? this.#readsFor(trip) : undefined;
      const tookMs = started > 0 ? Math.max(0, ended - started) : 0;
      this.#send(trip, { kind: 'report', state, tookMs, body: body as Uint8Array, reads });
    } else if (message.kind === 'suspended' || message.kind === 'printed') this.#send(trip, message);
    else if (message.kind === 'started' || message.kind === 'returned')
      this.#send(trip, { kind: message.kind });
  }

  #readsFor({ run, order: { serial } }: Trip): OutsideReads {
    const thread = `${run} ${parseInt(serial)}`;
    const known = this.#knownFiles.get(thread) ?? 0;
    const reads = this.#premises.reads(known);
    this.#knownFiles.set(thread, known + reads.sent!.length);
    return reads;
  }

  #send({ run, order: { worker, serial } }: Trip, news: CallNews): void {
    if (run === this.#runs && this.#socket) sendOn(this.#socket, { ...news, worker, serial });
  }
}
