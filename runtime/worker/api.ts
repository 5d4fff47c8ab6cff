import { types } from 'node:util';
import type { LowerLayerMaker } from '../effects/files/store/lower-layer.js';
import { abandon, isAbandoned, takeAbandonment } from '../effects/io/abandon.js';
import { enterContext } from '../effects/io/guards.js';
import { endSetUpWatch, hasSetUpWork, nextTurn, startSetUpWatch } from '../effects/io/leftovers.js';
import { admitUnknownAddOns } from '../effects/io/native.js';
import { permitAddOnsToLoad } from '../effects/io/turn.js';
import type { Exposed, ProcessContext, SetUp } from '../manifest.js';
import { settingOfCall } from '../effects/packages/state.js';
import { ModuleApi } from '../effects/modules.js';
import { areClassesUnchanged, areUnchanged } from '../values/exposed.js';
import { decodeInput, type DecodeOptions } from '../values/codec/index.js';
import { fills } from './fills.js';
import { WorkerMemos } from './memos.js';
import { PackageWatch } from './packages.js';
import { lookBehind } from './memory.js';
import { markRead } from './read-marks.js';
import { stores } from './stores/call-stores.js';

/** For how long a setting may wait. */
const AWAITED_MS = 1000;
/** The same for the work that it has left behind, which is then cancelled. */
const LINGERING_MS = 20;
const NO_MEMORY: DecodeOptions = { memoryFor: () => new Uint8Array(0) };

/** A task, with its outer variables in place. */
export interface Prepared {
  run(): unknown;
  /** The same, with a page map for each of the task's `marked` inputs. */
  runMarking?(marks: readonly Uint8Array[]): unknown;
  /** The present values of the variables that it may assign. */
  assigned?(): unknown[];
  /** Its `@local` variables that are declared inside a function. */
  locals?(): unknown[];
}

/** What the task module calls `$` on a worker. */
export class WorkerApi extends ModuleApi {
  readonly tasks: ((inputs: unknown[]) => Prepared)[] = [];
  /** Repeats a setting that the program makes in a package or a global. */
  readonly settings: ((...values: unknown[]) => unknown)[] = [];
  readonly fills = fills;
  readonly stores = stores;
  readonly markRead = markRead;
  readonly memos = new WorkerMemos(this.functions.memos);
  readonly packages = new PackageWatch(this);
  setUp: SetUp = { settings: [] };
  /** The objects among the inputs of a frame's member, while that runs. */
  memberInputs: readonly object[] = [];
  /** The roots whose packages may load add-ons here, since a task that uses them may call those. */
  nativeRoots: ReadonlySet<number> = new Set();
  /** Those of them whose add-ons need not be known. */
  vouchedRoots: ReadonlySet<number> = new Set();
  protected readonly awaitsSettings: boolean = true;
  readonly #locals = new Map<number, unknown>();
  readonly #localsInUse = new Map<number, () => unknown>();
  /** The settings that concern `@local` variables, by their places in the program's list. */
  readonly #localSettings: number[] = [];
  #settingsMade = 0;
  /** A call of an earlier epoch has fewer settings. */
  #longest: SetUp = this.setUp;
  /** The places of those that are still to be made, once an `await` in the last one is over. */
  #dueSettings: number[] = [];
  #awaited: Promise<unknown> | undefined;
  #localsAreSuspect = false;
  readonly #timeZone = process.env.TZ;
  #contextText = '';
  #cwd = '';

  override async load(id: number, load: () => Promise<unknown[]>): Promise<unknown[]> {
    permitAddOnsToLoad(this.nativeRoots.has(id));
    admitUnknownAddOns(this.vouchedRoots.has(id));
    try {
      return await super.load(id, load);
    } finally {
      permitAddOnsToLoad(false);
    }
  }

  /** The worker's own value of a `@local` variable. `current` reads the variable, which a task may assign. */
  local(id: number, initialise: () => unknown, current: () => unknown): unknown {
    if (!this.#locals.has(id)) this.#locals.set(id, this.packages.withoutNotingRequires(initialise));
    this.#localsInUse.set(id, current);
    return this.#locals.get(id);
  }

  keepLocals(): void {
    if (this.#localsInUse.size === 0) return;
    for (const [id, current] of this.#localsInUse) this.#locals.set(id, current());
    this.#localsInUse.clear();
  }

  /** The task looks at the `buffer` or `byteOffset` of a value. A member's typed arrays are copies, with other ones. */
  lookBehind(value: unknown): unknown {
    if (ArrayBuffer.isView(value) && this.memberInputs.length > 0)
      abandon('looks at the buffer of a typed array');
    return lookBehind(value);
  }

  /** Runs a task that handles these constants and classes as values. The main program's would lack what it gives them. */
  watchCode(constants: readonly unknown[], classes: Exposed['classes'], run: () => unknown): unknown {
    const check = (): void => {
      if (!areUnchanged(constants) || !areClassesUnchanged(classes, this))
        abandon("gives a property to one of the program's functions or classes");
    };
    try {
      const result = run();
      if (types.isPromise(result)) result.then(check, check).catch(() => {});
      return result;
    } finally {
      check();
    }
  }

  /** Stands for code that cannot run here. */
  refuse(reason = 'calls a method that the compiler did not see it reach'): never {
    return abandon(reason);
  }

  /** What stands behind the files that `call` sees, where that is not this machine's disk. */
  lowerLayerFor?(call: number): LowerLayerMaker;

  /** Whether the bytes show that the code is not where the main program has it. */
  betrays?(bytes: Uint8Array): boolean;

  /** Gives the working directory. */
  enter(contextText: string): string {
    if (contextText === this.#contextText) return this.#cwd;
    const context = JSON.parse(contextText) as ProcessContext;
    if (context.env.TZ !== this.#timeZone) abandon('runs in a time zone that the program has changed');
    enterContext(context);
    this.setUp = context.setUp;
    this.#longest = this.setUp.settings.length > this.#settingsMade ? this.setUp : this.#longest;
    const fresh = [...this.setUp.settings.keys()].slice(this.#settingsMade);
    if (fresh.length > 0) this.#renewLocals(fresh);
    this.#settingsMade += fresh.length;
    this.#contextText = contextText;
    return (this.#cwd = context.cwd);
  }

  /** A call that used `@local` variables was cut short, and may have left them half changed. */
  suspectLocals(): void {
    this.#localsAreSuspect = true;
  }

  /** Comes before a task takes its `@local` variables. May abandon. */
  checkLocals(): void {
    if (this.#localsAreSuspect) this.#renewLocals([]);
    if (this.#awaited) abandon('waits for a setting');
  }

  /** Only variables that no call has used can be compared with the main program's. Then it makes `settings`. */
  #renewLocals(settings: readonly number[]): void {
    this.packages.cleanUp();
    if (settings.length > 0) this.packages.forgetEntries();
    this.#localsAreSuspect = false;
    this.#locals.clear();
    this.#dueSettings = [...this.#localSettings.splice(0), ...this.#dueSettings, ...settings];
    this.#makeSettings();
  }

  /** Whether a setting has come to an `await`. No call can run before `finishSettings` has ended. */
  get isSettingUp(): boolean {
    return this.#awaited !== undefined;
  }

  async finishSettings(): Promise<void> {
    while (this.#awaited) {
      let isOver = false;
      const end = (): boolean => (isOver = true);
      this.#awaited.then(end, end);
      await nextTurn(false);
      // What is refused in a callback may never settle.
      for (let left = AWAITED_MS; left > 0 && !isOver && !isAbandoned(); left--) await nextTurn(true);
      for (let left = LINGERING_MS; left > 0 && hasSetUpWork(); left--) await nextTurn(true);
      endSetUpWatch();
      this.#awaited = undefined;
      this.keepLocals();
      takeAbandonment();
      this.#makeSettings();
    }
  }

  #makeSettings(): void {
    while (this.#dueSettings.length > 0 && !this.#awaited) {
      const place = this.#dueSettings.shift()!;
      const text = this.#longest.values?.[place];
      startSetUpWatch();
      try {
        const values =
          text === undefined ? [] : decodeInput(Buffer.from(text, 'base64'), this, NO_MEMORY).roots;
        const id = this.#longest.settings[place];
        const made = id < 0 ? this.tasks[settingOfCall(id)](values).run() : this.settings[id](...values);
        if (types.isPromise(made)) made.catch(() => {});
        if (types.isPromise(made) && this.awaitsSettings) this.#awaited = made;
      } catch {
        // The comparison with the main thread's state tells whether enough of it was done.
      }
      if (this.#localsInUse.size > 0) this.#localSettings.push(place);
      if (this.awaitsSettings && hasSetUpWork()) this.#awaited ??= Promise.resolve();
      if (this.#awaited) return;
      endSetUpWatch();
      this.keepLocals();
      takeAbandonment();
    }
    this.packages.forgetLocals();
    this.packages.noteSetUp();
  }
}
