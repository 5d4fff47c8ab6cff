import { dirname, resolve } from 'node:path';
import { Scope, type ScopeSource, scopeSource, setScopeSource } from './calls/scope.js';
import { atOneGlance, isWithin } from './store/disk.js';
import { LowerLayer, lowerLayerOver } from './store/lower-layer.js';
import { Leases } from './store/leases.js';
import { resolvePath } from './store/resolve.js';
import { removeFolder, Staging } from './store/staging.js';
import { Transaction } from './store/transaction.js';
import { type StagedPlace, StagedVersions } from './store/versions.js';
import type { Declared, Entry, FileRecord, Inherited, Observation } from './types.js';

export type { Declared, FileRecord, Inherited };

/** How many of the latest written paths a call inherits without having declared them. */
const RECENT_PATHS = 16;
/** How many undeclared paths, once found to matter, are handed to every call. */
const LEARNED_PATHS = 256;
/** After so many tries a call is left to the check at retirement. */
const MAX_RERUNS = 3;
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
  inputs: readonly Declared[];
  outputs: readonly string[];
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
  readonly #writers = new Map<string, number[]>();
  readonly #learned = new Set<string>();
  /** Undeclared directories whose listings have been found to matter. */
  readonly #listed = new Set<string>();
  readonly #staging: Staging;
  readonly #source: ScopeSource;
  /** What the scout has done since the last call. */
  #stretch: Transaction | undefined;
  #stretches = 0;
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

  /** Marks the call's place, and returns the unfinished earlier calls whose output it reads. */
  issue(call: number, declared: readonly Declared[]): readonly number[] {
    this.#endStretch();
    if (declared.length > 0) {
      const resolved = atOneGlance(() => declared.map((one) => ({ ...one, path: this.#resolve(one.path) })));
      const inputs = resolved.filter(({ direction }) => direction !== 'out');
      const outputs = [
        ...new Set(resolved.filter(({ direction }) => direction !== 'in').map(({ path }) => path)),
      ];
      if (inputs.some(({ path }) => this.#holdsUnknown(path))) this.#options.onUnknown();
      this.#calls.set(call, { inputs, outputs, reruns: 0 });
      for (const path of outputs) this.#addWriter(path, call);
    }
    this.#end = call + 0.5;
    this.#mainMayLead = false;
    return declared.length > 0 ? this.blockers(call) : NO_CALLS;
  }

  /** Ask again when those have finished: one that did not write its output leaves an older writer's version. */
  blockers(call: number): readonly number[] {
    const inputs = this.#calls.get(call)?.inputs;
    if (inputs === undefined || this.#writers.size === 0) return NO_CALLS;
    return [...new Set(inputs.flatMap(({ path, kind }) => this.#writersBefore(call, path, kind)))];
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
    if (call <= this.#retired) return; // The main program did not wait for it.
    for (const [path, entry] of record.entries) this.#versions.add(path, call, entry, mayBeReal);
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
    for (const [path, entry] of record.entries) this.#versions.add(path, this.#end, entry, this.#mainMayLead);
  }

  #lowerLayerBefore(place: StagedPlace): LowerLayer {
    return new LowerLayer(this.#versions.before(place), () => this.#staging.currentUmask());
  }

  #resolve(spelling: string): string {
    const lower = this.#lowerLayerBefore(Infinity);
    const cwd = this.#options.cwd();
    try {
      return resolvePath(
        { linkTarget: (path) => lower.ask('link', path) as string, enter() {} },
        cwd,
        spelling,
        true,
      );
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
    for (const other of this.#versions.paths()) {
      const whole = isWithin(other, path) ? this.#versions.latestWhole(other, Infinity) : undefined;
      if (whole && !whole.entry && !this.#writers.get(other)?.some((call) => call > whole.place)) return true;
    }
    return false;
  }

  #writersBefore(place: StagedPlace, path: string, kind: Declared['kind']): number[] {
    const found: number[] = [];
    for (const [output, calls] of this.#writers) {
      const isBeneath = isWithin(output, path);
      if (!isBeneath && !isWithin(path, output)) continue;
      const since = this.#versions.latestWhole(isBeneath ? output : path, place)?.place ?? -Infinity;
      const relevant = calls.filter((call) => call > since && call < place);
      // Of the writers of one file only the last counts, unless it turns out not to write.
      found.push(...(output === path && kind !== 'dir' ? relevant.slice(-1) : relevant));
    }
    return found;
  }

  /** The paths whose versions a call is given: what it declared, what others have needed, and the latest. */
  #pathsFor(call: number): Set<string> {
    const { inputs = [], outputs = [], observed } = this.#calls.get(call) ?? {};
    const matters = (path: string): boolean => this.#learned.has(path) || observed?.has(path) === true;
    const chosen = [...outputs, ...inputs.map(({ path }) => path)];
    const others: { path: string; place: StagedPlace }[] = [];
    for (const path of this.#versions.paths()) {
      const place = this.#versions.latestPlace(path, call);
      if (place === undefined) continue;
      const isListed = this.#listed.has(dirname(path));
      if (isListed || matters(path) || inputs.some((input) => isWithin(path, input.path))) chosen.push(path);
      else others.push({ path, place });
    }
    others.sort((a, b) => b.place - a.place);
    const paths = new Set([...chosen, ...others.slice(0, RECENT_PATHS).map(({ path }) => path)]);
    for (const path of paths) paths.add(dirname(path));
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
