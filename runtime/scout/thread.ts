import { clearInterval, setInterval } from 'node:timers';
import { setImmediate } from 'node:timers/promises';
import type { Declared } from '../effects/files/view.js';
import { takeAbandonment } from '../effects/io/abandon.js';
import { enterContext } from '../effects/io/guards.js';
import { takeOutput } from '../effects/io/output.js';
import type { ProcessContext, Hints } from '../manifest.js';
import { decodeInput } from '../values/codec/index.js';
import { gather } from '../shared/span-plan.js';
import type { Board } from '../shared/board.js';
import { Field, HANDOVER, Payload } from '../shared/slots.js';
import { Framing } from './framing.js';
import { Epoch, STOP } from './epoch.js';
import { OPAQUE } from './future.js';
import { admitPackageValues } from './packages.js';
import { ResumingApi } from './resumption.js';
import { CallWindow } from './window.js';
import { EpochStores } from './stores.js';

/** Turns of the event loop without a new call, after which chains that nobody awaits count as over. */
const QUIET_TURNS = 3;
/** So large a buffer is filled only when the slice looks into it. */
const LAZY_BYTES = 4 << 20;

/** The scout's life: wait for a handover, run ahead, serve the calls that were issued, and again. */
export class Scout {
  readonly #board: Board;
  readonly #window: CallWindow;
  readonly #framing: Framing;
  readonly #api: ResumingApi;
  #Epoch = Epoch;

  constructor(board: Board) {
    this.#board = board;
    this.#window = new CallWindow(board);
    this.#framing = new Framing(board);
    this.#api = new ResumingApi(board);
    admitPackageValues(this.#api, board.setup.manifest.instanceRoots);
  }

  /** A plugin may bring a kind of epoch of its own. */
  async run(epochKind?: () => Promise<typeof Epoch>): Promise<never> {
    const code = (await import(this.#board.setup.manifest.taskModule).catch((error: unknown) =>
      this.#board.breakDown(error),
    )) as { scout(api: ResumingApi): Promise<void> };
    try {
      await code.scout(this.#api);
    } catch {
      // Without its slice the scout ends each epoch at once, and the program runs in place.
    }
    if (epochKind) this.#Epoch = await epochKind();
    // A guess would send workers after calls that never happen.
    const random = (): never => this.#api.refuse();
    this.#api.random.original = Reflect.get(Math, 'random');
    Math.random = this.#api.functions.add('Math.random', undefined, random);
    Date.now = () => this.#api.refuse();
    for (let id = 1; ; id++) {
      this.#awaitHandOver(id);
      await this.#runEpoch(id);
    }
  }

  #awaitHandOver(id: number): void {
    const board = this.#board;
    for (;;) {
      const seen = board.futexes.scout.get();
      this.#window.update();
      if (board.program.requested.get() >= id) return;
      board.sleep(board.futexes.scout, seen, this.#window.patienceMs);
    }
  }

  async #runEpoch(id: number): Promise<void> {
    const board = this.#board;
    this.#framing.hearOfLongRounds();
    const epoch = new this.#Epoch(id, board, this.#window, this.#framing, this.#api);
    this.#api.epoch = epoch;
    epoch.splitWith(this.#api.bodies);
    const start = this.#takeHandOver(epoch);
    board.scout.firstCall.set(this.#window.next);
    board.scout.started.set(id);
    board.futexes.main.wake();
    try {
      const pending = start();
      if (pending instanceof Promise) await this.#serveWhile(epoch, pending);
      if (board.setup.manifest.scoutIsAsync) await this.#drainChains();
    } catch (error) {
      // Whatever ended the slice, the main program will meet it itself.
      if (error !== STOP) board.scout.brokeOff.set(id);
    }
    epoch.end();
    epoch.serveUntil(() => false, true);
    epoch.close();
    this.#api.stores.close();
    takeOutput();
    takeAbandonment();
    board.scout.closed.set(id);
    board.futexes.main.wake();
  }

  #takeHandOver(epoch: Epoch): () => unknown {
    const { slots, arena } = this.#board;
    const plans = slots.plans(HANDOVER);
    const { roots, objects, spans } = decodeInput(slots.read(HANDOVER, Payload.Input), this.#api, {
      opaque: () => OPAQUE,
      nextTable: epoch.tables.take(slots.readData(HANDOVER, Payload.Blocks)),
      memoryFor: (index, length) => {
        const memory = new Uint8Array(length);
        if (length < LAZY_BYTES) gather(plans[index], arena, memory.buffer, 0);
        return memory;
      },
    });
    for (const [index, { pieces }] of plans.entries()) {
      if (pieces.length > 0) epoch.versions.adopt(spans[index], pieces[0].at, pieces[0].length < LAZY_BYTES);
    }
    epoch.tables.handed = objects;
    const context = JSON.parse(roots.pop() as string) as ProcessContext;
    enterContext(context);
    this.#api.setUp = context.setUp;
    const point = slots.get(HANDOVER, Field.Task);
    const declared = slots.readData<Declared[]>(HANDOVER, Payload.Files);
    const hints = slots.readData<Hints>(HANDOVER, Payload.Hints);
    this.#api.stores = new EpochStores(this.#api, slots.readData(HANDOVER, Payload.Conditions) ?? []);
    slots.clear(HANDOVER);
    // With declared paths, the state is the inputs of one call, and the point is its task.
    if (declared) return () => this.#api.issueDeclared(point, roots, declared, hints && (() => hints));
    epoch.holdsOwnState = this.#board.setup.manifest.points[point].tasks.length === 0;
    return () => this.#api.points[point](roots);
  }

  #serveWhile(epoch: Epoch, pending: Promise<unknown>): Promise<unknown> {
    const timer = { id: undefined as NodeJS.Timeout | undefined };
    const calledBack = new Promise<void>((resolve) => {
      timer.id = setInterval(() => {
        this.#window.update();
        epoch.balance();
        if (epoch.isCancelled) resolve();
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
