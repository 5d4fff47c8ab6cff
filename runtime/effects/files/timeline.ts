import { dirname, resolve } from 'node:path';
import { Scope, type ScopeSource, scopeSource, setScopeSource } from './calls/scope.js';
import { atOneGlance } from './store/disk.js';
import { LowerLayer, lowerLayerOver } from './store/lower-layer.js';
import { Leases } from './store/leases.js';
import { folderOf, PathMap } from './store/path-map.js';
import { childOf, resolvePath } from './store/resolve.js';
import { removeFolder, Staging } from './store/staging.js';
import { Transaction } from './store/transaction.js';
import { type StagedPlace, StagedVersions } from './store/versions.js';
import type { Declared, Entry, FileRecord, Inherited, Observation } from './types.js';

export type { Declared, FileRecord, Inherited };

/** How many of the latest written paths a call inherits without having declared them. */
const RECENT_PATHS = 16;
/** It inherits none once so many calls have written files, and none has looked at another's. */
const MOST_UNREAD_WRITERS = 32;
/** How many undeclared paths, once found to matter, are handed to every call. */
const LEARNED_PATHS = 256;
/** After so many tries a call is left to the check at retirement. */
const MAX_RERUNS = 3;
const MOST_FOLDERS = 1024;
const NO_CALLS: readonly number[] = Object.freeze([]);

export interface TimelineOptions {
  /** A staging path directly beneath the staging root. The scout's writes go to folders named after it. */
  folder: string;
  cwd(): string;
  onUnknown(): never;
  /** Returns once the versions that calls up to this place have made are on this machine. */
  awaitVersions?(place: StagedPlace): void;
}

interface TimelineCall {
  /** With resolved paths. */
  readonly inputs: Declared[];
  readonly outputs: string[];
  /** Paths that an earlier run of the call looked at. */
  observed?: Set<string>;
  hasVersions?: boolean;
  reruns: number;
}

/** The future of the files: what the scout and the finished calls have written, in program order. */
export class FileTimeline {
  readonly #options: TimelineOptions;
  readonly #versions = new StagedVersions();
  readonly #leases = new Leases();
  /** Only calls that have to do with files are kept. */
  readonly #calls = new Map<number, TimelineCall>();
  /** For each declared output, the calls that may yet write it, in program order. */
  readonly #writers = new PathMap<number[]>();
  /** Where the folders of declared paths lead, by their spelling. It holds until a link or a folder changes. */
  readonly #folders = new Map<string, string>();
  #unreadWriters = 0;
  readonly #learned = new Set<string>();
  /** Undeclared directories whose listings have been found to matter. */
  readonly #listed = new Set<string>();
  readonly #staging: Staging;
  readonly #source: ScopeSource;
  /** What the scout has done since the last call. */
  #stretch: Transaction | undefined;
  #stretches = 0;
  /** Whether a version has been put behind the last call. */
  #hasForgotten = false;
  #end: StagedPlace = -0.5;
  /** The main program cannot pass a call that has not finished. Otherwise it may be ahead of the scout. */
  #mainMayLead = true;
  #retired: StagedPlace = -Infinity;

  constructor(options: TimelineOptions) {
    this.#options = options;
    this.#staging = new Staging(options.folder);
    const transaction = (): Transaction => (this.#stretch ??= this.#beginStretch());
    this.#source = {
      scope: undefined,
      createScope: () => new Scope({ transaction, cwd: () => options.cwd(), declared: [], forecasts: true }),
      isOverlaid: (path) =>
        (this.#stretch?.own(path) ?? this.#versions.entryBefore(path, Infinity)) !== undefined,
    };
    setScopeSource(this.#source);
  }

  get stagedBytes(): number {
    return this.#leases.bytes;
  }

  get stagedFolders(): number {
    return this.#leases.count;
  }

  /**
   * Whether the files have changed since the last call, as far as the scout can tell. Programs often make sure of a
   * folder before each call, which changes nothing.
   */
  get hasChanged(): boolean {
    const isChanged = (path: string): boolean => {
      const entry = this.#stretch!.own(path)!;
      return entry.kind !== 'dir' || !entry.keeps || this.#lowerLayerBefore(Infinity).kind(path) !== 'dir';
    };
    return this.#hasForgotten || this.#stretch?.ownPaths().some(isChanged) === true;
  }

  /** Marks the call's place, and returns the unfinished earlier calls whose output it reads. */
  issue(call: number, declared: readonly Declared[]): readonly number[] {
    this.#endStretch();
    const resolved = declared.length > 0 ? this.resolve(declared) : declared;
    const writers = this.writersOf(resolved) ?? this.#options.onUnknown();
    this.add(call, resolved);
    return writers;
  }

  resolve(declared: readonly Declared[]): Declared[] {
    return declared.map(({ path, direction, kind }) => ({ path: this.#resolve(path), direction, kind }));
  }

  /** The unfinished calls whose output the next would read. Undefined if only the main program knows an input. */
  writersOf(resolved: readonly Declared[]): readonly number[] | undefined {
    if (resolved.length === 0) return NO_CALLS;
    const inputs = resolved.filter(({ direction }) => direction !== 'out');
    return inputs.some(({ path }) => this.#holdsUnknown(path))
      ? undefined
      : this.#writersOf(inputs, Infinity);
  }

  /** For the latest call, or for one more member of it. */
  add(call: number, resolved: readonly Declared[]): void {
    this.#endStretch();
    for (const declared of resolved) {
      const { inputs, outputs } = this.#callState(call);
      if (declared.direction !== 'out') inputs.push(declared);
      if (declared.direction === 'in' || this.#writers.get(declared.path)?.at(-1) === call) continue;
      outputs.push(declared.path);
      this.#addWriter(declared.path, call);
    }
    this.#end = call + 0.5;
    this.#mainMayLead = this.#hasForgotten = false;
  }

  /** Ask again when those have finished: one that did not write its output leaves an older writer's version. */
  blockers(call: number): readonly number[] {
    return this.#writersOf(this.#calls.get(call)?.inputs ?? [], call);
  }

  inheritedBy(call: number): Inherited | undefined {
    if (this.#versions.isEmpty) return undefined;
    const inherited: [string, Entry][] = [];
    for (const path of this.#pathsFor(call)) {
      const entry = this.#versions.entryBefore(path, call);
      if (entry) inherited.push([path, entry]);
    }
    inherited.sort(([a], [b]) => this.#versions.compareAges(a, b, call));
    this.#leases.extend(inherited, call);
    return inherited.length > 0 ? inherited : undefined;
  }

  /** `mayBeReal` says that the main program has begun to retire the call. */
  finished(call: number, record: FileRecord | undefined, mayBeReal = false): void {
    if (record && !record.complete) return this.failed(call);
    if (call + 1 > this.#end) this.#mainMayLead = true;
    this.#withdraw(call);
    if (record === undefined) return;
    this.#leases.add(record, call);
    if (record.observations.some(({ path }) => this.#versions.has(path))) this.#unreadWriters = -Infinity;
    else if (record.entries.length > 0) this.#unreadWriters++;
    if (call <= this.#retired) return; // The main program did not wait for it.
    this.#addVersions(record.entries, call, mayBeReal);
    this.#callState(call).hasVersions = record.entries.length > 0;
  }

  /** The call will run in place, so its outputs are unknown until it has retired. */
  failed(call: number): void {
    if (call + 1 > this.#end) this.#mainMayLead = true;
    this.#withdraw(call);
    for (const path of this.#calls.get(call)?.outputs ?? []) this.#addWriter(path, call);
  }

  /** The call will never happen. */
  dropped(call: number): void {
    this.#withdraw(call);
    this.#calls.delete(call);
  }

  /** Whether the call saw something other than what is now known to precede it. */
  isStale(call: number, record: FileRecord | undefined): boolean {
    if (record === undefined || call <= this.#retired) return false;
    const lower = this.#lowerLayerBefore(call);
    const wrong = atOneGlance(() =>
      record.observations.filter((observation) => !lower.confirms(observation)),
    );
    if (wrong.length === 0) return false;
    this.#unreadWriters = -Infinity;
    const state = this.#callState(call);
    state.observed = new Set([...(state.observed ?? []), ...record.observations.map(({ path }) => path)]);
    for (const { question, path } of wrong) {
      const known = question === 'listing' ? this.#listed : this.#learned;
      if (known.size < LEARNED_PATHS) known.add(path);
    }
    return ++state.reruns <= MAX_RERUNS;
  }

  /** The main program will write this path here, with contents that the scout does not know. */
  forget(path: string): void {
    this.#endStretch();
    this.#versions.add(this.#resolve(path), this.#end, undefined);
    this.#folders.clear();
    this.#hasForgotten = true;
  }

  /** The real disk now has all that precedes and includes this call. */
  retired(call: number): void {
    this.#retired = call;
    if (this.#calls.size === 0 && this.#versions.isEmpty && this.#leases.count === 0) return;
    this.#versions.dropThrough(call);
    for (const path of this.#calls.get(call)?.outputs ?? []) {
      if (this.#writers.get(path)?.includes(call)) this.#versions.remeasure(path);
    }
    this.dropped(call);
    this.#leases.expireThrough(call);
  }

  /** Deletes the staging of the session, also that of finished calls which have not retired. */
  close(): void {
    if (scopeSource() === this.#source) setScopeSource(undefined);
    this.#source.scope?.descriptors.discard();
    this.#leases.expireThrough(Infinity);
    for (const staging of [this.#staging, this.#stretch?.staging]) {
      if (staging?.bytes !== undefined) removeFolder(staging.folder);
    }
  }

  #beginStretch(): Transaction {
    const folder = `${this.#options.folder}.${this.#stretches++}`;
    return new Transaction(folder, lowerLayerOver(this.#versions.before(Infinity)), (question, path) => {
      if (this.#isUnknown(question, path)) this.#options.onUnknown();
      if (question === 'content')
        this.#options.awaitVersions?.(this.#versions.latestPlace(path, Infinity) ?? -1);
    });
  }

  #endStretch(): void {
    if (this.#stretch === undefined) return;
    const record = this.#stretch.toRecord(true);
    this.#stretch = undefined;
    this.#leases.add(record, this.#end);
    this.#addVersions(record.entries, this.#end, this.#mainMayLead);
  }

  #addVersions(entries: Inherited, place: StagedPlace, mayBeReal: boolean): void {
    for (const [path, entry] of entries) {
      this.#versions.add(path, place, entry, mayBeReal);
      if (entry.kind === 'link' || entry.kind === 'absent') this.#folders.clear();
    }
  }

  #lowerLayerBefore(place: StagedPlace): LowerLayer {
    return new LowerLayer(this.#versions.before(place), () => this.#staging.currentUmask());
  }

  #resolve(spelling: string): string {
    const lower = this.#lowerLayerBefore(Infinity);
    const tree = { linkTarget: (path: string) => lower.ask('link', path) as string, enter() {} };
    const cwd = this.#options.cwd();
    try {
      const whole = spelling.startsWith('/') ? spelling : `${cwd}/${spelling}`;
      const end = whole.lastIndexOf('/') + 1;
      const [above, name] = [whole.slice(0, end), whole.slice(end)];
      if (this.#folders.size === MOST_FOLDERS) this.#folders.clear();
      if (!this.#folders.has(above)) this.#folders.set(above, resolvePath(tree, cwd, above, true));
      const path = childOf(this.#folders.get(above)!, name);
      return /^\.{0,2}$/.test(name) || tree.linkTarget(path) ? resolvePath(tree, cwd, whole, true) : path;
    } catch {
      return resolve(cwd, spelling); // The task will fail on it, or not use it.
    }
  }

  /** Whether the scout cannot know the answer. It assumes that what exists will go on existing. */
  #isUnknown(question: Observation['question'], path: string): boolean {
    const aboutContent = ['content', 'size', 'listing'].includes(question) || question.startsWith('stat:');
    if (!aboutContent && (question !== 'kind' || this.#lowerLayerBefore(Infinity).kind(path) !== 'absent'))
      return false;
    return this.#writersBefore(Infinity, path, 'path').length > 0 || this.#holdsUnknown(path);
  }

  /** Whether `path`, or something beneath it, was last written in a way that only the main program knows. */
  #holdsUnknown(path: string): boolean {
    return [path, ...this.#versions.beneath(path)].some((other) => {
      const whole = this.#versions.latestWhole(other, Infinity);
      return whole && !whole.entry && !this.#writers.get(other)?.some((call) => call > whole.place);
    });
  }

  #writersOf(inputs: readonly Declared[], place: StagedPlace): readonly number[] {
    if (this.#writers.size === 0) return NO_CALLS;
    return [...new Set(inputs.flatMap(({ path, kind }) => this.#writersBefore(place, path, kind)))];
  }

  #writersBefore(place: StagedPlace, path: string, kind: Declared['kind']): number[] {
    const since = (output: string, versioned: string): readonly number[] => {
      const calls = this.#writers.get(output);
      const first = calls && (this.#versions.latestWhole(versioned, place)?.place ?? -Infinity);
      return calls?.filter((call) => call > first! && call < place) ?? NO_CALLS;
    };
    // Of the writers of one file only the last counts, unless it turns out not to write.
    const found = since(path, path).slice(kind === 'dir' ? 0 : -1);
    for (const output of this.#writers.beneath(path)) found.push(...since(output, output));
    for (let folder = folderOf(path); folder; folder = folderOf(folder)) found.push(...since(folder, path));
    return found;
  }

  /** The paths whose versions a call is given: what it declared, what others have needed, and the latest. */
  #pathsFor(call: number): Set<string> {
    const versions = this.#versions;
    const { inputs = [], outputs = [], observed = [] } = this.#calls.get(call) ?? {};
    const paths = new Set(outputs);
    for (const { path } of inputs) for (const one of [path, ...versions.beneath(path)]) paths.add(one);
    for (const path of [...this.#learned, ...observed])
      for (let way: string | undefined = path; way; way = folderOf(way))
        if (versions.has(way)) paths.add(way);
    for (const folder of this.#listed)
      for (const path of versions.beneath(folder)) if (dirname(path) === folder) paths.add(path);
    if (this.#unreadWriters < MOST_UNREAD_WRITERS) versions.addLatest(paths, RECENT_PATHS, call);
    for (const path of paths) paths.add(folderOf(path) ?? path);
    return paths;
  }

  #callState(call: number): TimelineCall {
    const state = this.#calls.get(call) ?? { inputs: [], outputs: [], reruns: 0 };
    this.#calls.set(call, state);
    return state;
  }

  #addWriter(path: string, call: number): void {
    const calls = this.#writers.get(path) ?? [];
    calls.splice(calls.findLastIndex((other) => other < call) + 1, 0, call);
    this.#writers.set(path, calls);
  }

  /** Takes back both what the call has written and that it may yet write. */
  #withdraw(call: number): void {
    const state = this.#calls.get(call);
    if (state === undefined) return;
    if (state.hasVersions && call > this.#retired) this.#versions.withdraw(call);
    state.hasVersions = false;
    for (const path of state.outputs) {
      const calls = this.#writers.get(path)?.filter((other) => other !== call) ?? [];
      if (calls.length > 0) this.#writers.set(path, calls);
      else this.#writers.delete(path);
    }
  }
}
