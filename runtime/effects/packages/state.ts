// A task's packages, and the patches to built-ins that it may meet, are inputs of its calls. They cannot travel, so each
// thread has its own, and a worker's result is used only if the two have the same digest.
import type { Session } from 'node:inspector';
import { types } from 'node:util';
import type { Realm } from '../../values/realm.js';
import { Builtins, type Holder, type BuiltInReference } from './builtins.js';
import { harmlessIn } from './catalogue.js';
import type { CellRules, CellUse } from './cells.js';
import { Closures } from './closures.js';
import { Incomparable, Inspector } from './inspector.js';
import type { Positions } from './positions.js';
import { factsOf, fileAt, folderOfPackage } from './scope-cache.js';
import { sameValues } from './shape.js';
import { namesScreen, Snapshot, type Readers } from './snapshot.js';

/** What a worker's state was at a call. It is absent for a task without packages that has met no patch. */
export interface StateClaim {
  readonly shared: string;
  /** For the `@local` variables and imports, as they were before any call. */
  readonly local: string;
  /** The files that the task's calls have required so far. */
  readonly required: readonly string[];
  /** How many plug-ins its inputs hold. They count as its packages do. */
  readonly plugIns?: number | undefined;
  /** The call has changed the state at its first try, and this is the state after that. */
  isSecondTry?: boolean | undefined;
  /** The positions of patterns that the call has read, and those that it has left. */
  reads?: Positions | undefined;
  writes?: Positions | undefined;
  /** What the digest leaves out, and what the call has done to that. */
  readonly cellRules?: CellRules | undefined;
  cells?: CellUse | undefined;
  /** The names of packages' values in the call's input and outcome, each with the value's number in the snapshot. */
  names?: [name: number, number: number][] | undefined;
}

/** Among the settings, a call of this task stands as a negative number. The same function turns that back. */
export const settingOfCall = (task: number): number => -1 - task;

/** What the threads compare before a call that may have outside effects. */
export function summaryOf(shared: string, locals: readonly string[]): string {
  return [shared, ...locals].join();
}

export interface ThreadOptions {
  readonly realm: Realm;
  readonly reference: BuiltInReference;
  /** The URL of the runtime's folder. */
  readonly runtime: string;
  openSession(): Session;
  /** Runs the runtime's own work on files. */
  unwatched<Result>(action: () => Result): Result;
}

/** The built-ins that a task names are looked at for each call. After so long a call, so are those that it may use unnamed. */
const PROBING_MS = 1;
/** After so long a call every built-in is looked at, which takes a quarter of a millisecond. */
const THOROUGH_MS = 20;

function partOfProcess(object: object): string | undefined {
  if (object === process.env) return 'process.env';
  if (object === process.argv) return 'process.argv';
  if (object === process.execArgv) return 'process.execArgv';
  if (types.isProxy(object)) return undefined;
  // Asking `process` for a stream would create it.
  const own = (key: string): unknown => Reflect.getOwnPropertyDescriptor(object, key)?.value;
  return own('_isStdio') === true ? `stream ${String(own('fd'))}` : undefined;
}

export class StateReaders implements Readers {
  realm: Realm;
  readonly builtins: Builtins;
  readonly partOfProcess = partOfProcess;
  readonly #options: ThreadOptions;
  #inspector: Inspector | undefined;
  #closures: Closures | undefined;

  constructor(options: ThreadOptions) {
    this.#options = options;
    this.realm = options.realm;
    this.builtins = new Builtins(options.reference);
  }

  readonly inspector = (): Inspector => {
    try {
      return (this.#inspector ??= new Inspector(this.#options.openSession()));
    } catch {
      throw new Incomparable('cannot be read without the inspector of Node');
    }
  };

  readonly closures = (): Closures => {
    const { runtime } = this.#options;
    return (this.#closures ??= new Closures({
      inspector: this.inspector(),
      runtime,
      fileOf: ({ url }) => this.#options.unwatched(() => fileAt(url)),
      folderOf: folderOfPackage,
      harmlessIn: ({ url }, text) => this.#options.unwatched(() => harmlessIn(url, text)),
      factsOf: (source, script) =>
        this.#options.unwatched(() =>
          factsOf(source, script, new URL('effects/packages/scopes.cjs', runtime)),
        ),
    }));
  };

  snapshot(roots: readonly unknown[], names: readonly string[], cellRules?: CellRules): Snapshot {
    for (;;) {
      const revisions = this.#closures?.revisions ?? 0;
      this.#closures?.beginWalk();
      const snapshot = new Snapshot(roots, names, this, cellRules);
      if (revisions === (this.#closures?.revisions ?? 0)) return snapshot;
    }
  }

  release(): void {
    this.#inspector?.release();
  }
}

/** The state that some roots reach, on one thread. */
export class TrackedState {
  snapshot: Snapshot | undefined;
  readonly #readers: StateReaders;
  readonly #names: readonly string[];
  readonly #cellRules: CellRules | undefined;
  #roots: readonly unknown[] = [];
  #version = -1;
  #digest = '';
  #failure: Incomparable | undefined;
  /** The built-in properties that the task's code names. */
  #named: { object: object; key: string; value: unknown }[] = [];
  /** The same for the globals that Node makes on first use, which a look at their values would make. */
  #lazy: { key: string; get: unknown }[] = [];
  #probes: (() => boolean)[] = [];

  constructor(readers: StateReaders, names: readonly string[], cellRules?: CellRules) {
    this.#readers = readers;
    this.#cellRules = cellRules;
    this.#names = names;
  }

  /** Whether it had no roots and met no patch, and the built-ins that its code names are as they were then. */
  isStillEmpty(): boolean {
    const named = this.#named;
    for (let i = 0; i < named.length; i++) {
      const { object, key, value } = named[i];
      if ((object as Record<string, unknown>)[key] !== value) return false;
    }
    for (const { key, get } of this.#lazy)
      if (Reflect.getOwnPropertyDescriptor(globalThis, key)?.get !== get) return false;
    return this.#digest === '' && this.#version === this.#readers.builtins.version;
  }

  /** As `isStillEmpty`, with as much care as a call of this length can pay for. False if it is worth a full look. */
  seemsEmptyAfter(tookMs: number): boolean {
    if (tookMs >= THOROUGH_MS || !this.isStillEmpty()) return false;
    return tookMs < PROBING_MS || this.#probes.every((holds) => holds());
  }

  /** Empty if there is nothing to compare. Throws `Incomparable`. */
  digest(roots: readonly unknown[]): string {
    if (this.#failure) throw this.#failure;
    const { builtins } = this.#readers;
    try {
      builtins.refresh();
      const isCurrent = this.#version === builtins.version && sameValues(roots, this.#roots);
      if (!isCurrent || !(this.snapshot?.isCurrent() ?? this.isStillEmpty())) this.#take(roots);
      return this.#digest;
    } catch (error) {
      // A getter or a proxy of the program's may throw, and a binding that is not initialised yet does.
      throw (this.#failure =
        error instanceof Incomparable ? error : new Incomparable(`cannot be read (${String(error)})`));
    } finally {
      this.#readers.release();
    }
  }

  /** A current snapshot, if there can be one. */
  walks(roots: readonly unknown[]): Snapshot[] {
    try {
      this.digest(roots);
      return this.snapshot ? [this.snapshot] : [];
    } catch (error) {
      if (error instanceof Incomparable) return [];
      throw error;
    }
  }

  #take(roots: readonly unknown[]): void {
    const { builtins } = this.#readers;
    const names = new Set(this.#names);
    const holders = builtins.holdersFor(names);
    const isPatched = ({ patches }: Holder): boolean =>
      patches.some(({ name, isImplicit }) => isImplicit || names.has(name));
    const isEmpty =
      roots.length === 0 && !holders.some(isPatched) && !namesScreen(names) && !names.has('runInThisContext');
    this.snapshot = isEmpty ? undefined : this.#readers.snapshot(roots, this.#names, this.#cellRules);
    this.#digest = this.snapshot?.digest ?? '';
    this.#roots = roots;
    this.#version = builtins.version;
    this.#probes = isEmpty ? holders.map((holder) => holder.probe(names)) : [];
    this.#named = holders.flatMap(({ shape: { object, keys, descriptors } }) =>
      keys.flatMap((key, index) => {
        const { writable, value } = (descriptors[index] ?? {}) as { writable?: boolean; value?: unknown };
        return writable && typeof key === 'string' && names.has(key) ? { object, key, value } : [];
      }),
    );
    this.#lazy = [];
    for (const key of isEmpty ? names : []) {
      const global = Reflect.getOwnPropertyDescriptor(globalThis, key);
      if (global?.get) this.#lazy.push({ key, get: global.get });
      // The program may yet add it, there or to the prototype of all objects.
      if (global === undefined && !key.includes(':'))
        this.#named.push({ object: globalThis, key, value: Reflect.get(globalThis, key) });
    }
  }
}
