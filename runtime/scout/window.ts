import type { FileTimeline } from '../effects/files/timeline.js';
import { mayActOnWorker } from '../manifest.js';
import type { Board } from '../shared/board.js';
import { now } from '../shared/clock.js';
import { Phase } from '../shared/sharing.js';
import { Field, WriteBack, CallState, WINDOW } from '../shared/slots.js';
import {
  GRACE_MS,
  graceMs,
  SHORTEST_CHAIN,
  FIRST_DEPTH_PER_WORKER,
  WINDOW_BYTES,
  TARGET_BYTES_PER_WORKER,
  MEMBERS_PER_WORKER,
} from '../shared/policy/index.js';
import { needsFrames } from '../shared/policy/joining.js';
import type { IssuedCall } from './call.js';

/** What the epoch that issued a call must hear of it. */
export interface Owner {
  finished(call: IssuedCall): void;
  squashed(call: IssuedCall): void;
  released(call: IssuedCall): void;
}

/** The calls whose slots are in use. It outlives epochs, since a squashed call may take time to stop. */
export class CallWindow {
  readonly #board: Board;
  readonly #calls = Array.from<IssuedCall | undefined>({ length: WINDOW });
  readonly #owners = Array.from<Owner | undefined>({ length: WINDOW });
  readonly #heard: number[];
  #oldest = 0;
  /** Calls below this number are retired or squashed. */
  #passed = 0;
  #next = 0;
  #members = 0;
  #links = 0;
  #stagingIsFull = false;
  #lingering: IssuedCall[] = [];
  /** Looking further ahead than the workers need is work that a speculative end would waste. */
  #depth: number;

  constructor(board: Board) {
    this.#board = board;
    this.#depth = Math.min(WINDOW, FIRST_DEPTH_PER_WORKER * board.hosts.capacity.get());
    this.#heard = Array.from({ length: board.setup.workers + (board.setup.hasDispatcher ? 1 : 0) }, () => 0);
  }

  get next(): number {
    return this.#next;
  }

  get oldest(): number {
    return this.#oldest;
  }

  /** How long the scout can sleep before a squashed call must be stopped. */
  get patienceMs(): number {
    return this.#lingering.length > 0 ? GRACE_MS / 4 : Infinity;
  }

  /** How many calls must leave before it is worth issuing more. Waking for a single slot would be dear. */
  excess(stagedBytes: number, targetBytes: number): number {
    const size = this.#next - this.#oldest;
    if (size >= this.#depth) return this.#depth >> 2;
    const workers = this.#board.hosts.capacity.load();
    if (this.#members > MEMBERS_PER_WORKER * workers) return size >> 2;
    if (size > 16 * workers && targetBytes > TARGET_BYTES_PER_WORKER * workers) return 4 * workers;
    const fed = size > 2 * workers;
    return fed && this.#board.arena.liveBytes + stagedBytes > WINDOW_BYTES ? 1 : 0;
  }

  /** Calls are issued before the size of their files is known, so the workers must hold back too. */
  reportStaging({ stagedBytes, stagedFolders }: FileTimeline): void {
    const isFull = stagedBytes > WINDOW_BYTES && stagedFolders > 2 * this.#board.hosts.capacity.load();
    if (isFull !== this.#stagingIsFull) this.#board.scout.stagingIsFull.set(Number(isFull));
    this.#stagingIsFull = isFull;
  }

  /** Looks further ahead from now on, if a worker is idle or the main program has caught up. */
  deepen(isNeeded = false): boolean {
    const { phase, roundMs } = this.#board.sharing;
    // Counting small calls one by one would cost about as much as making them.
    const isWanted =
      isNeeded ||
      (phase.get() === Phase.Solo && !needsFrames(roundMs)) ||
      this.#board.signals.idleWorkers.get() > 0 ||
      this.#board.program.starves.get() === this.#next + 1;
    if (this.#depth === WINDOW || !isWanted) return false;
    this.#depth = Math.min(WINDOW, 2 * this.#depth);
    return true;
  }

  at(number: number): IssuedCall | undefined {
    return number >= this.#oldest ? this.#calls[number % WINDOW] : undefined;
  }

  add(call: IssuedCall, owner: Owner): void {
    this.#calls[call.number % WINDOW] = call;
    this.#owners[call.number % WINDOW] = owner;
    this.#next++;
    this.#members += call.size;
  }

  /** `call` has just been issued, and has found what it must wait for. */
  noteLink(call: IssuedCall): void {
    this.#links = call.after === call.number - 1 ? this.#links + 1 : 0;
    if (this.#links >= SHORTEST_CHAIN) this.#board.scout.chainEnd.store(call.number);
  }

  /** Takes in what the workers and the main program have done. */
  update(): void {
    // Read first: a call that was retired has finished before, and must not be taken for a squashed one.
    const retired = this.#board.program.retired.get();
    for (let worker = 0; worker < this.#heard.length; worker++) this.#hear(worker);
    this.passUpTo(retired);
    if (this.#board.signals.turn.get() > 0) this.#grantTurn();
  }

  passUpTo(number: number): void {
    for (; this.#passed < number; this.#passed++) this.#pass(this.#calls[this.#passed % WINDOW]!);
    if (this.#lingering.length > 0) this.#stopLingering();
    for (; this.#oldest < this.#passed; this.#oldest++) {
      const index = this.#oldest % WINDOW;
      const call = this.#calls[index]!;
      if (call.dispatched || this.#board.slots.writeBack(call.number) === WriteBack.Pending) break;
      this.#owners[index]!.released(call);
      this.#members -= call.size;
      this.#board.slots.clear(call.number);
      this.#calls[index] = this.#owners[index] = undefined;
    }
  }

  /** Waits for what remote workers have made in the calls from `first` to `last`. */
  awaitWriteBacks(first: number, last: number, isOver: () => boolean): void {
    const board = this.#board;
    for (let call = Math.max(first, this.#oldest); board.setup.hasDispatcher && call <= last && !isOver();) {
      const seen = board.futexes.scout.get();
      if (board.slots.writeBack(call) === WriteBack.Pending) board.sleep(board.futexes.scout, seen, GRACE_MS);
      else call++;
    }
  }

  /** The epoch has given the call up, and need not hear of it again. */
  #grantTurn(): void {
    const board = this.#board;
    const number = board.signals.turn.get() - 1;
    const call = this.at(number);
    if (call === undefined || call.dispatched || board.signals.turn.exchange(number + 1, -1) !== number + 1)
      return;
    call.dispatched = call.isInTurn = true;
    board.enqueue(number, true);
    board.signals.turn.set(0);
    board.futexes.main.wake();
  }

  #hear(worker: number): void {
    while (this.#heard[worker] !== this.#board.workers[worker].finishedCount.get()) {
      const index = this.#board.finishedBy(worker, this.#heard[worker]++) % WINDOW;
      const call = this.#calls[index]!;
      call.dispatched = false;
      if (call.squashedAt === undefined && !call.isInTurn) this.#owners[index]!.finished(call);
    }
  }

  #pass(call: IssuedCall): void {
    if (!call.dispatched && call.stage !== 'waiting') return;
    const { slots } = this.#board;
    slots.withdraw(call.number);
    const state = slots.state(call.number);
    // Its worker is between storing the state and reporting it.
    if (state === CallState.Returned || state === CallState.Threw) {
      const isUnheard = (): boolean => call.dispatched && slots.state(call.number) === state;
      while (isUnheard()) for (let worker = 0; worker < this.#heard.length; worker++) this.#hear(worker);
      return this.#pass(call);
    }
    call.squashedAt = now();
    if (state === CallState.Void) call.dispatched = false;
    if (call.dispatched) this.#lingering.push(call);
    this.#owners[call.number % WINDOW]!.squashed(call);
  }

  #graceMs({ number, task }: IssuedCall): number {
    const { setup, slots, workers } = this.#board;
    // A call that acts on the outside must stop soon, whatever that costs.
    if (setup.hasDispatcher || mayActOnWorker(task)) return GRACE_MS;
    const usesPackages = setup.manifest.tasks.some(({ packages, locals }) => packages ?? locals);
    return usesPackages ? graceMs(workers[slots.get(number, Field.Worker)]?.loadMs.get() ?? 0) : GRACE_MS;
  }

  #stopLingering(): void {
    this.#lingering = this.#lingering.filter((call) => {
      if (!call.dispatched) return false;
      if (now() - call.squashedAt! >= this.#graceMs(call)) this.#board.cancel(call.number);
      return true;
    });
  }
}
