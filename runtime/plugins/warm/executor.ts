import { deserialize } from 'node:v8';
import { BroadcastChannel, type MessagePort, receiveMessageOnPort, threadId } from 'node:worker_threads';
import type { Board } from '../../shared/board.js';
import { now } from '../../shared/clock.js';
import { Feed } from '../../shared/feed.js';
import { because, decodeReason } from '../../shared/reasons.js';
import { CallState, type Conditions, Field, Payload } from '../../shared/slots.js';
import type { Executor } from '../../worker/executor.js';
import type { OutsideReads } from '../checkpoint/record.js';
import { NEEDS_FRESH_PROCESS, NEEDS_OWN_PROCESS, type WarmResults } from './messages.js';
import { OrderWriter } from './orders.js';
import type { FromRelay, ToRelay } from './relay.js';
import { channelName, mayRunWarm, warmWords, type WarmWords } from './setup.js';

const POLL_MS = 20;
/** Copying this much takes about a tenth of a millisecond of the call's time, with the allowance for any call. */
const BYTES_PER_MS = 20_000;
const FREE_BYTES = 256 << 10;
const FIRST_CALL_MS = 400;
/** A task without packages has little to warm up, so the trip must not show in it. */
const SHORTEST_PLAIN_CALL_MS = 20;

const CANNOT_LOAD = 'needs a package that cannot be loaded on a worker';
const SPOILT = 'ran on a worker whose built-ins';

/** What became of a trip that has given no outcome. */
type Setback = 'again' | 'here';

/** Has the resident process run the calls that gain by it. `local` runs the others, and all once that has failed. */
export class WarmExecutor implements Executor {
  readonly #board: Board;
  readonly #worker: number;
  readonly #local: Executor;
  readonly #words: WarmWords;
  readonly #channel: BroadcastChannel;
  readonly #orders: OrderWriter;
  /** By task: whether its calls may go there, and how long the latest took. */
  readonly #isFit: boolean[];
  readonly #tookMs: number[];
  #loading: Promise<void> | undefined;
  #isLoaded = false;
  #trips = 0;
  #hasTravelled = false;
  #reads: OutsideReads | undefined;

  constructor(board: Board, worker: number, local: Executor) {
    const { setup } = board;
    this.#board = board;
    this.#worker = worker;
    this.#local = local;
    this.#words = warmWords(setup.workers, setup.warm!.words);
    this.#channel = new BroadcastChannel(channelName(setup, worker));
    this.#orders = new OrderWriter(board);
    this.#isFit = setup.manifest.tasks.map((task) => task.mainOnly !== undefined || mayRunWarm(task));
    this.#tookMs = setup.manifest.tasks.map(() => FIRST_CALL_MS);
  }

  /** A checkpoint needs the program's classes. Otherwise this thread may never need the tasks' packages. */
  async load(): Promise<void> {
    const { checkpoint, manifest } = this.#board.setup;
    if (checkpoint || !manifest.tasks.some(({ code }) => code?.packages.length)) await this.#loadHere();
  }

  execute(call: number): CallState | Promise<CallState> {
    const { slots, turns } = this.#board;
    const task = slots.get(call, Field.Task);
    let ending: CallState | Setback = 'again';
    while (ending === 'again') {
      if (!this.#gains(call, task)) ending = 'here';
      else if (turns.keepsDiffering(task, call)) ending = this.#abandon(call, 'keepsDiffering');
      else ending = this.#travel(call);
      // The main program has gone on from the first try, and cannot follow another.
      if (typeof ending === 'string' && slots.state(call) === CallState.Suspended)
        ending = this.#abandon(call, 'stopped');
    }
    const end = (state: CallState): CallState => {
      if (state === CallState.Returned) this.#tookMs[task] = slots.tookMs(call);
      return state;
    };
    this.#hasTravelled = ending !== 'here';
    if (ending !== 'here') return end(ending);
    const pending = this.#isLoaded
      ? this.#local.execute(call)
      : this.#loadHere().then(() => this.#local.execute(call));
    return pending instanceof Promise ? pending.then(end) : end(pending);
  }

  /** For a checkpoint: what the latest call may have read, if it ran there. Each loaded file is named once. */
  takeReads(): OutsideReads | undefined {
    const reads = this.#hasTravelled ? this.#reads : undefined;
    if (reads) this.#reads = undefined;
    return reads;
  }

  #noteReads(reads: OutsideReads | undefined): void {
    if (reads) this.#reads = { ...reads, sent: [...(this.#reads?.sent ?? []), ...reads.sent!] };
  }

  #loadHere(): Promise<void> {
    return (this.#loading ??= this.#local.load().then(() => void (this.#isLoaded = true)));
  }

  #gains(call: number, task: number): boolean {
    const { slots, setup } = this.#board;
    if (this.#words.cold.get() !== 0 || !this.#isFit[task]) return false;
    // A frame may hold calls of any task.
    const isFrame = slots.get(call, Field.Members) > 0;
    if (isFrame && !(slots.has(call, Payload.Context) && this.#isFit.every(Boolean))) return false;
    const isPlain = !setup.manifest.tasks[task].code?.packages.length;
    if (isPlain && (isFrame || slots.has(call, Payload.Spans) || this.#tookMs[task] < SHORTEST_PLAIN_CALL_MS))
      return false;
    return this.#orders.weigh(call) <= FREE_BYTES + BYTES_PER_MS * this.#tookMs[task];
  }

  #abandon(call: number, code: 'keepsDiffering' | 'stopped'): CallState {
    this.#board.explain(call, because(code));
    return CallState.Abandoned;
  }

  #post(message: ToRelay): void {
    this.#channel.postMessage(message);
  }

  #travel(call: number): CallState | Setback {
    const board = this.#board;
    const { slots } = board;
    const [worker, serial] = [this.#worker, `${threadId} ${this.#trips++}`];
    const [mail, own] = [this.#words.mail[worker], board.workers[worker]];
    const feed = new Feed(board.setup.feeds, worker);
    let isFollowed = true;
    let marks = 0;
    try {
      this.#post({ kind: 'order', worker, serial, ...this.#orders.write(call) });
    } catch {
      return 'here';
    }
    feed.open(call);
    slots.setTimes(call, 0, 0);
    for (;;) {
      const seen = mail.get();
      const news = receiveMessageOnPort(this.#channel as unknown as MessagePort)?.message as
        FromRelay | undefined;
      if (news === undefined) {
        if (this.#words.cold.get() !== 0) return 'here';
        const [accompanied, watched] = [own.accompanied, own.watched].map((word) => word.get() === call + 1);
        if (marks < (marks = Number(accompanied) + Number(watched)))
          this.#post({ kind: 'marks', worker, serial, accompanied, watched });
        board.sleep(mail, seen, POLL_MS);
      } else if (news.serial !== serial) continue;
      else if (news.kind === 'started') slots.setTimes(call, now(), 0);
      else if (news.kind === 'pulses') own.pulse.set(own.pulse.get() + news.count);
      else if (news.kind === 'printed')
        isFollowed &&= news.entries.every(({ kind, bytes }) => feed.offer(kind, bytes));
      else if (news.kind === 'suspended') {
        slots.put(call, Payload.EarlyOutput, news.earlyOutput);
        slots.suspend(call);
        board.tellMain(call);
      } else if (news.kind === 'report') {
        const ending = this.#take(call, news);
        if (ending !== 'stale') return ending;
        this.#post({ kind: 'stale', serial });
      } else return news.kind === 'again' ? 'again' : 'here';
    }
  }

  #take(call: number, report: Extract<FromRelay, { kind: 'report' }>): CallState | 'here' | 'stale' {
    const { slots } = this.#board;
    const { state, tookMs, body, reads } = report;
    this.#noteReads(reads);
    const results = deserialize(body) as WarmResults;
    if (state === CallState.Abandoned) {
      const { code, text } = decodeReason(results.outcome);
      const { needsTurn } = (results.conditions ? deserialize(results.conditions) : {}) as Conditions;
      const isOld = this.#words.earlierRuns.get() > 0;
      if (text === NEEDS_FRESH_PROCESS || (isOld && text.startsWith(SPOILT))) return 'stale';
      const belongsHere = needsTurn || text === NEEDS_OWN_PROCESS || text.startsWith(CANNOT_LOAD);
      if (belongsHere) this.#isFit[slots.get(call, Field.Task)] = false;
      if (belongsHere || code === 'lostWorker') return 'here';
    }
    try {
      this.#orders.fill(call, results);
    } catch {
      return 'here';
    }
    const end = now();
    slots.setTimes(call, end - tookMs, end);
    if (state !== CallState.Abandoned) this.#words.calls.add(slots.get(call, Field.Members) || 1);
    return state;
  }
}
