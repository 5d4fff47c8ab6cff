import { removeFolder } from '../../../effects/files/store/staging.js';
import type { Board } from '../../../shared/board.js';
import { now } from '../../../shared/clock.js';
import { Feed } from '../../../shared/feed.js';
import { LEAST_OVERDUE_MS } from '../../../shared/policy/index.js';
import type { Keeper } from '../../../worker/keeper.js';
import { Watchdog } from '../../../worker/watchdog.js';
import { Field, Payload, CallState, WINDOW } from '../../../shared/slots.js';
import { abandonment, LARGEST_BODY_BYTES, type Order, type AttemptId, type Urge } from '../messages.js';
import { messageOf } from '../problem.js';
import type { CallForm, Holdings } from './loading.js';
import type { Files, FromSession } from './talk.js';
import { Urgency } from './urgency.js';

type News = 'started' | 'suspended' | 'printed';

interface Running extends Holdings {
  readonly attempt: AttemptId;
  readonly call: number;
  /** Its place in the board's queue. */
  readonly place: number;
  /** What the master has yet to hear of. */
  readonly news: Set<News>;
  closedAt?: number;
  /** How long it had run when its worker was last asked what it has seen. */
  askedAtMs?: number;
  urgency?: Urgency;
}

/** A closed call that ends by itself within this time saves its thread a restart. */
const GRACE_MS = 30;
const POLL_MS = 10;
/** Orders past these wait unread, so that their arrays take no shared memory yet. */
const LOADED_BYTES = 256 << 20;

/** The calls of one run on this worker's board. */
export class Calls {
  readonly #board: Board;
  readonly #keeper: Keeper;
  readonly #send: (message: FromSession) => void;
  readonly #form: CallForm;
  /** A slot's next call has a number that is a window higher. */
  readonly #free = Array.from({ length: WINDOW }, (_, index) => index);
  readonly #waiting = new Map<AttemptId, { order: Order; files: Files }>();
  readonly #byAttempt = new Map<AttemptId, Running>();
  readonly #byCall = new Map<number, Running>();
  /** Those that are looked at between the bells. */
  readonly #watched = new Set<Running>();
  /** Taken back, but still in the queue. */
  readonly #withdrawn: Running[] = [];
  readonly #heard: number[];

  constructor(board: Board, keeper: Keeper, form: CallForm, send: (message: FromSession) => void) {
    this.#board = board;
    this.#keeper = keeper;
    this.#form = form;
    this.#send = send;
    this.#heard = Array.from({ length: board.setup.workers }, () => 0);
    void this.#serve();
  }

  attemptOf(call: number): AttemptId | undefined {
    return this.#byCall.get(call)?.attempt;
  }

  start(order: Order, files: Files): void {
    this.#waiting.set(order.attempt, { order, files });
    this.#loadWaiting();
  }

  /** Gives false if the call has started. */
  recall(attempt: AttemptId): boolean {
    const running = this.#byAttempt.get(attempt);
    if (running && this.#board.slots.withdraw(running.call)) {
      this.#forget(running);
      this.#withdrawn.push(running);
    } else if (!this.#waiting.delete(attempt)) return false;
    this.#send({ kind: 'returned', attempt });
    return true;
  }

  close(attempt: AttemptId): void {
    const running = this.#byAttempt.get(attempt);
    if (this.recall(attempt) || running === undefined) return;
    running.closedAt = now();
    this.#watch(running);
  }

  urge({ attempt, follows, mayYield }: Urge): void {
    const waiting = this.#waiting.get(attempt);
    if (waiting && this.#free.length > 0 && this.#waiting.delete(attempt))
      this.#load(waiting.order, waiting.files);
    const running = this.#byAttempt.get(attempt);
    if (running === undefined) return;
    // As in `recall`, its first place in the queue is passed over.
    if (this.#board.slots.withdraw(running.call, CallState.Waiting)) this.#board.enqueue(running.call, true);
    running.urgency = new Urgency(this.#board, mayYield);
    this.#watch(running, follows ? 'printed' : undefined);
  }

  #watch(running: Running, news?: News): void {
    if (news) running.news.add(news);
    this.#watched.add(running);
    this.#board.futexes.main.wake();
  }

  #loadWaiting(): void {
    const board = this.#board;
    for (const { order, files } of this.#waiting.values()) {
      const isFed = this.#byCall.size >= board.setup.workers && board.arena.liveBytes > LOADED_BYTES;
      if (isFed || this.#free.length === 0) return;
      this.#waiting.delete(order.attempt);
      this.#load(order, files);
    }
  }

  #load(order: Order, files: Files): void {
    const board = this.#board;
    const { attempt } = order;
    const call = this.#free.shift()!;
    const running: Running = {
      attempt,
      call,
      place: board.fresh.tail.get(),
      blocks: [],
      targets: [],
      news: new Set(),
    };
    try {
      this.#form.load(board, call, order, files, running);
    } catch (error) {
      this.#send(
        abandonment(
          attempt,
          `could not be set up on its worker (${messageOf(error) || 'too little shared memory'})`,
        ),
      );
      this.#forget(running);
      return void this.#free.push(call + WINDOW);
    }
    this.#byAttempt.set(attempt, running);
    this.#byCall.set(call, running);
    const { timeoutMs, isAsync } = board.setup.manifest.tasks[order.task];
    // The main program gives a frame only so much time.
    if (order.isWatched || timeoutMs !== undefined || board.slots.get(call, Field.Members) > 0)
      this.#watch(running, 'started');
    if (isAsync) this.#watch(running, 'suspended');
    board.enqueue(call, false);
  }

  async #serve(): Promise<never> {
    const board = this.#board;
    for (;;) {
      const seen = board.futexes.main.get();
      for (const running of this.#watched) this.#look(running);
      for (let worker = 0; worker < this.#heard.length; worker++) {
        while (this.#heard[worker] !== board.workers[worker].finishedCount.get())
          this.#report(this.#byCall.get(board.finishedBy(worker, this.#heard[worker]++))!);
      }
      const passed = board.fresh.head.get();
      while (this.#withdrawn[0]?.place < passed) this.#free.push(this.#withdrawn.shift()!.call + WINDOW);
      this.#loadWaiting();
      await board.futexes.main.sleepAsync(seen, this.#watched.size > 0 ? POLL_MS : Infinity);
    }
  }

  #look(running: Running): void {
    const board = this.#board;
    const { slots } = board;
    const { call, attempt, news, closedAt } = running;
    const state = slots.state(call);
    if (state === CallState.Ready && running.urgency) this.#makeRoom(running, running.urgency);
    if (state !== CallState.Running && state !== CallState.Suspended) return;
    if (closedAt !== undefined) {
      if (now() - closedAt < GRACE_MS) return;
      board.cancel(call);
      return this.#keeper.stopCancelled();
    }
    if (slots.started(call) > 0 && news.delete('started'))
      this.#send({ kind: 'started', attempt, thread: slots.get(call, Field.Worker) });
    if (state === CallState.Suspended && news.delete('suspended')) {
      const earlyOutput = slots.read(call, Payload.EarlyOutput).slice();
      if (earlyOutput.length <= LARGEST_BODY_BYTES) this.#send({ kind: 'suspended', attempt, earlyOutput });
    }
    if (news.has('printed')) this.#askIfOverdue(running);
    const entries = news.has('printed')
      ? new Feed(board.setup.feeds, slots.get(call, Field.Worker)).take(call)
      : [];
    if (entries.length > 0) this.#send({ kind: 'printed', attempt, entries });
    if (news.size === 0) this.#watched.delete(running);
  }

  /** The program is waiting for this call, and can tell from its feed whether that is in vain. */
  #askIfOverdue(running: Running): void {
    const started = this.#board.slots.started(running.call);
    const ranMs = started > 0 ? now() - started : 0;
    if (ranMs < Math.max(LEAST_OVERDUE_MS, 2 * (running.askedAtMs ?? 0))) return;
    running.askedAtMs = ranMs;
    void new Watchdog(this.#board, () => {}).askAbout(running.call);
  }

  #makeRoom({ attempt }: Running, urgency: Urgency): void {
    if (urgency.areAllIdle()) return this.#send({ kind: 'yielded', attempt });
    const victim = this.#byCall.get(urgency.victim() ?? -1);
    if (victim) this.close(victim.attempt);
  }

  #report(running: Running): void {
    const board = this.#board;
    const { slots } = board;
    const { call, attempt, closedAt } = running;
    try {
      if (closedAt !== undefined) this.#send({ kind: 'returned', attempt });
      else {
        const packed = this.#form.pack(board, call, running);
        const times = {
          thread: slots.get(call, Field.Worker),
          started: slots.started(call),
          ended: slots.ended(call),
        };
        this.#send({
          kind: 'report',
          attempt,
          state: slots.state(call),
          ...times,
          ...packed,
        });
      }
    } catch (error) {
      this.#send(abandonment(attempt, `made results that its worker could not keep (${messageOf(error)})`));
    }
    if (slots.has(call, Payload.Context)) removeFolder(board.folderOf(call));
    this.#forget(running);
    this.#free.push(call + WINDOW);
  }

  #forget(running: Running): void {
    const { slots } = this.#board;
    for (const block of running.blocks) block.release();
    slots.clear(running.call);
    this.#byAttempt.delete(running.attempt);
    this.#byCall.delete(running.call);
    this.#watched.delete(running);
  }
}
