import { clearInterval, setInterval } from 'node:timers';
import { setImmediate } from 'node:timers/promises';
import type { Declared } from '../effects/files/view.js';
import { takeAbandonment } from '../effects/io/abandon.js';
import { enterContext } from '../effects/io/guards.js';
import { takeOutput } from '../effects/io/output.js';
import type { Context, Hints } from '../manifest.js';
import { decodeInput } from '../values/codec/index.js';
import { readList } from '../values/codec/lists.js';
import { gather } from '../values/span-plan.js';
import { now, Word, type Board } from '../shared/board.js';
import { Field, LAUNCH, Payload } from '../shared/slots.js';
import { ScoutApi } from './api.js';
import { Batching } from './batching.js';
import { Flight } from './flight.js';
import { LOST, NotKnown, OPAQUE } from './future.js';
import { Window } from './window.js';

/** Turns of the event loop without a new call, after which chains that nobody awaits count as over. */
const QUIET_TURNS = 3;
/** After so long without a launch, the program counts as running alone. */
const IDLE_MS = 10;
/** So large a buffer is filled only when the slice looks into it. */
const LAZY_BYTES = 4 << 20;

/** The scout's life: wait for a launch, run ahead, serve the calls that were issued, and again. */
export class Scout {
  readonly #board: Board;
  readonly #window: Window;
  readonly #batching: Batching;
  readonly #api: ScoutApi;
  #Flight = Flight;

  constructor(board: Board) {
    this.#board = board;
    this.#window = new Window(board);
    this.#batching = new Batching(board);
    this.#api = new ScoutApi(board);
  }

  async run(): Promise<never> {
    const code = (await import(this.#board.setup.manifest.taskModule).catch((error: unknown) =>
      this.#board.breakDown(error),
    )) as { scout(api: ScoutApi): Promise<void> };
    try {
      await code.scout(this.#api);
    } catch {
      // Without its slice the scout ends each flight at once, and the program runs in place.
    }
    const { tap } = this.#board.setup;
    if (tap) this.#Flight = (await import('../plugins/monitor/record/scout.js')).tappedFlight(tap);
    // A guess would send workers after calls that never happen.
    Math.random = Date.now = (): never => {
      throw new NotKnown(LOST);
    };
    for (let id = 1; ; id++) {
      this.#awaitLaunch(id);
      await this.#fly(id);
    }
  }

  #awaitLaunch(id: number): void {
    const board = this.#board;
    const { tiering } = this.#window;
    const idleAt = now() + IDLE_MS;
    for (;;) {
      const rings = board.get(Word.ScoutBell);
      this.#window.update();
      if (board.get(Word.Requested) >= id) return;
      if (board.get(Word.Rest) > 0 || now() >= idleAt) tiering.noteIdle();
      const mostMs = Math.min(this.#window.patienceMs, tiering.isUsual ? Infinity : IDLE_MS);
      board.sleep(Word.ScoutBell, rings, mostMs);
    }
  }

  async #fly(id: number): Promise<void> {
    const board = this.#board;
    const flight = new this.#Flight(id, board, this.#window, this.#batching, this.#api);
    this.#api.flight = flight;
    const start = this.#takeLaunch(flight);
    board.set(Word.FirstCall, this.#window.next);
    board.set(Word.Started, id);
    board.ring(Word.MainBell);
    try {
      const pending = start();
      if (pending instanceof Promise) await this.#serveWhile(flight, pending);
      if (board.setup.manifest.scoutIsAsync) await this.#drainChains();
    } catch {
      // Whatever ended the slice, the main program will meet it itself.
    }
    flight.end();
    flight.serveUntil(() => false);
    flight.close();
    takeOutput();
    takeAbandonment();
    board.set(Word.Closed, id);
    board.ring(Word.MainBell);
  }

  #takeLaunch(flight: Flight): () => unknown {
    const { slots, arena } = this.#board;
    // Those of the lists come first.
    const plans = [...slots.plans(LAUNCH)];
    const { roots, spans } = decodeInput(slots.read(LAUNCH, Payload.Input), this.#api, {
      opaque: () => OPAQUE,
      nextList: (count, isInt32) => {
        const [{ at, length }] = plans.shift()!.pieces;
        const list = readList(arena.buffer, at, count, isInt32);
        arena.free(at, length);
        return list;
      },
      memoryFor: (index, length) => {
        const memory = new Uint8Array(length);
        if (length < LAZY_BYTES) gather(plans[index], arena, memory.buffer, 0);
        return memory;
      },
    });
    for (const [index, { pieces }] of plans.entries()) {
      if (pieces.length > 0) flight.versions.adopt(spans[index], pieces[0].at, pieces[0].length < LAZY_BYTES);
    }
    const context = JSON.parse(roots.pop() as string) as Context;
    enterContext(context);
    this.#api.setUp = context.setUp;
    const point = slots.get(LAUNCH, Field.Task);
    const declared = slots.readData<Declared[]>(LAUNCH, Payload.Files);
    const hints = slots.readData<Hints>(LAUNCH, Payload.Hints);
    slots.clear(LAUNCH);
    // With declared paths, the state is the inputs of one call, and the point is its task.
    if (declared) return () => this.#api.issueDeclared(point, roots, declared, hints && (() => hints));
    flight.holdsOwnState = this.#board.setup.manifest.points[point].tasks.length === 0;
    return () => this.#api.points[point](roots);
  }

  #serveWhile(flight: Flight, pending: Promise<unknown>): Promise<unknown> {
    const timer = { id: undefined as NodeJS.Timeout | undefined };
    const calledBack = new Promise<void>((resolve) => {
      timer.id = setInterval(() => {
        this.#window.update();
        if (flight.isCancelled) resolve();
      }, 1);
    });
    return Promise.race([pending, calledBack]).finally(() => clearInterval(timer.id));
  }

  async #drainChains(): Promise<void> {
    for (let quiet = 0; quiet < QUIET_TURNS;) {
      const issued = this.#window.next;
      await setImmediate();
      quiet = this.#window.next === issued ? quiet + 1 : 0;
    }
  }
}
