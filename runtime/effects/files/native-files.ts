// An add-on goes round the view of the files. One that is handed the path of a declared file gets that of a private file
// instead, and what it leaves there becomes the call's own change. That is an outside effect too, unless we know all that it uses.
import { basename, dirname, join, resolve } from 'node:path';
import { types } from 'node:util';
import { ABANDONED, abandon } from '../io/abandon.js';
import type { NativeCall } from '../io/native.js';
import { mayHaveOutsideEffects, outsideEffect } from '../io/turn.js';
import { observeRealTree } from './add-ons.js';
import { CallFailure } from './calls/failure.js';
import type { Scope } from './calls/scope.js';
import { chunksOf, contentIncludes, writeContent } from './store/content.js';
import { disk, isWithin } from './store/disk.js';
import type { Declared } from './types.js';

const DEEPEST = 4;
const LONGEST_PATH = 4096;
/** An input may name its neighbours, as a drawing does its pictures, so a copy gets a link to each. */
const MOST_NEIGHBOURS = 256;
/** The files in which SQLite, DuckDB and LMDB keep the changes and locks of a database that is open. */
const JOURNALS = ['-wal', '-journal', '.wal', '-lock'];
const SQLITE_HEADER = 'SQLite format 3\0';

interface PrivateFile {
  readonly file: string;
  readonly mayChange: boolean;
  /** How many names its folder has besides its own. */
  readonly neighbours: number;
  /** Of the private file and of the transaction, when the two last agreed. */
  stamp: string | undefined;
  revision: number;
}

function isData(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null || types.isProxy(value)) return false;
  return Array.isArray(value) || [null, Object.prototype].includes(Reflect.getPrototypeOf(value));
}

function membersOf(value: object): [string, unknown][] {
  return Object.keys(value).map((key) => [key, Reflect.getOwnPropertyDescriptor(value, key)!.value]);
}

function stringsIn(value: unknown, depth = 0): string[] {
  if (typeof value === 'string') return value !== '' && value.length < LONGEST_PATH ? [value] : [];
  if (types.isNativeError(value)) return [value.message];
  const isOpen = typeof value === 'object' && value !== null && !ArrayBuffer.isView(value);
  if (!isOpen || types.isProxy(value) || depth > DEEPEST) return [];
  return membersOf(value).flatMap(([, member]) => stringsIn(member, depth + 1));
}

function stampOf(file: string): string | undefined {
  const stats = disk.lstatSync(file, { bigint: true, throwIfNoEntry: false });
  return stats && `${stats.ino} ${stats.size} ${stats.ctimeNs}`;
}

/** The files of one call's add-ons. */
export class NativeFiles {
  readonly #scope: Scope;
  readonly #declared: readonly Declared[];
  /** By the path that each stands for. */
  readonly #private = new Map<string, PrivateFile>();
  readonly #admitted = new Set<object>();

  constructor(scope: Scope) {
    const { options } = scope;
    this.#scope = scope;
    this.#declared = options.declared.map((each) => ({ ...each, path: resolve(options.cwd(), each.path) }));
  }

  /** Makes the native call, unless the declared files do not account for it. Then it gives undefined. May abandon. */
  run(call: NativeCall): { result: unknown } | undefined {
    const { values, invoke } = call;
    const scope = this.#scope;
    const paths = scope.guarded(() => this.#redirectKnown(call) ?? this.#redirectUnknown(call));
    if (paths === undefined) return undefined;
    scope.noteUse(false);
    let result: unknown;
    try {
      result = invoke(values.map((value) => this.#replace(value, paths, 0)));
    } catch (error) {
      this.#collect(error);
      throw error;
    }
    this.#collect(result);
    const collect = (value: unknown): void => this.#collect(value);
    if (types.isPromise(result)) result.then(collect, collect);
    return { result };
  }

  /** Comes at the end of the call, and never throws. */
  finish(): void {
    this.#collect(undefined);
    for (const [path, { stamp }] of this.#private)
      if (stamp === undefined)
        this.#scope.giveUpQuietly(`hands a native add-on ${path}, which it does not write`);
  }

  #tagsOf(text: string): Declared[] {
    return this.#declared.filter(({ path }) => isWithin(resolve(this.#scope.options.cwd(), text), path));
  }

  #isStale(): boolean {
    return [...this.#private].some(([path, { revision }]) =>
      this.#scope.files.hasChangedSince(revision, path),
    );
  }

  /** Gives what the add-on gets for each of its files, if we know them all. Those that it reads need no tag. */
  #redirectKnown({ addOn: { known }, name, values }: NativeCall): Map<string, string> | undefined {
    const { files } = this.#scope;
    const used = known?.pathsOf?.(name, values);
    if (used === undefined || this.#isStale()) return undefined;
    const isOutput = (text: string): boolean =>
      this.#tagsOf(text).some(({ direction }) => direction !== 'in');
    const standsAlone = (path: string): boolean =>
      files.kind(path) === 'file' && known!.standsAlone!(chunksOf(files.content(path)));
    if (!used.writes.every(isOutput) || !used.reads.every((text) => standsAlone(this.#resolve(text))))
      return undefined;
    const place = (text: string): string =>
      this.#place(text, isOutput(text), used.reads.includes(text), true);
    return new Map([...used.reads, ...used.writes].map((text) => [text, place(text)]));
  }

  /** The same for an add-on that may use more, which only a permit allows. */
  #redirectUnknown({ addOn, receiver, values }: NativeCall): Map<string, string> | undefined {
    if (addOn.effect === 'computation' || !mayHaveOutsideEffects(addOn.effect)) return undefined;
    const paths = this.#redirect(stringsIn(values), stringsIn(receiver));
    if (paths === undefined || (paths.size === 0 && !this.#admitted.has(addOn))) return undefined;
    if (this.#admitted.size === 0) this.#observeUnnamedInputs(paths);
    this.#admitted.add(addOn);
    outsideEffect('uses a native add-on', addOn.effect);
    return paths;
  }

  /** Gives what the add-on gets for each text that names a declared file. */
  #redirect(texts: readonly string[], held: readonly string[]): Map<string, string> | undefined {
    const scope = this.#scope;
    const absolute = (text: string): string => resolve(scope.options.cwd(), text);
    const tagsOf = (text: string): Declared[] => this.#tagsOf(text);
    const outputs = this.#declared.filter(({ direction }) => direction !== 'in');
    // The add-on could put the real path of an output together from such a text.
    const leadsToOutput = (text: string): boolean =>
      outputs.some(({ path }) => path.startsWith(absolute(text)) || text.includes(basename(path)));
    const named = texts.filter((text) => tagsOf(text).length > 0);
    const isOutput = (text: string): boolean => tagsOf(text).some(({ direction }) => direction !== 'in');
    if (texts.some((text) => !isOutput(text) && leadsToOutput(text))) return undefined;
    if (held.some((text) => isOutput(text) || leadsToOutput(text))) return undefined;
    if (named.some((text) => this.#isDatabase(text, tagsOf(text)))) return undefined;
    const isInput = (text: string): boolean => tagsOf(text).some(({ direction }) => direction !== 'out');
    const paths = new Map(
      named.map((text) => [text, this.#place(text, isOutput(text), isInput(text), false)]),
    );
    const isMissed = (path: string): boolean =>
      !this.#private.has(path) &&
      this.#declared.some((each) => each.direction !== 'out' && isWithin(path, each.path));
    const changed = [...scope.files.ownPaths(), ...scope.files.observer.lower.overlay.keys()];
    return this.#isStale() || changed.some(isMissed) || this.#hasWrittenOthers() ? undefined : paths;
  }

  /** The add-on may find a declared input by itself, as a drawing leads to its pictures, and then reads the real disk. */
  #observeUnnamedInputs(named: ReadonlyMap<string, string>): void {
    const paths = [...named.keys()].map((text) => resolve(this.#scope.options.cwd(), text));
    for (const { path, direction } of this.#declared)
      if (direction !== 'out' && !paths.includes(path)) observeRealTree(this.#scope, path);
  }

  /** Its file is only a part of it, and even a reader takes locks and makes files beside it. */
  #isDatabase(text: string, tags: readonly Declared[]): boolean {
    const { files } = this.#scope;
    const path = this.#resolve(text);
    if (JOURNALS.some((suffix) => files.kind(path + suffix) !== 'absent')) return true;
    if (tags.every(({ direction }) => direction === 'out') || files.kind(path) !== 'file') return false;
    const [start = new Uint8Array()] = chunksOf(files.content(path));
    return Buffer.from(start.subarray(0, SQLITE_HEADER.length)).toString() === SQLITE_HEADER;
  }

  /** The add-on would not find such a file. */
  #hasWrittenOthers(): boolean {
    const { files } = this.#scope;
    return files.ownPaths().some((path) => files.own(path)!.kind !== 'dir' && !this.#private.has(path));
  }

  #place(text: string, mayChange: boolean, isInput: boolean, standsAlone: boolean): string {
    const scope = this.#scope;
    const { files } = scope;
    const path = this.#resolve(text);
    const known = this.#private.get(path);
    if (known) return known.file;
    const isRead = isInput || files.own(path) !== undefined;
    const kind = isRead ? files.kind(path) : 'absent';
    if (kind !== 'file' && (kind !== 'absent' || !mayChange))
      abandon(`hands a native add-on ${path}, which is no file`);
    const content = kind === 'file' ? files.content(path) : undefined;
    const { isLocal, overlay } = files.observer.lower;
    const isReal = !mayChange && isLocal && !files.own(path) && !overlay.get(path);
    if (isReal && !standsAlone) return text;
    const folder = files.staging.newPath();
    const file = join(folder, basename(text));
    disk.mkdirSync(folder);
    const hasNeighbours = !standsAlone && content !== undefined && isLocal && disk.existsSync(dirname(path));
    const names = hasNeighbours ? disk.readdirSync(dirname(path)) : [];
    const isOutput = (name: string): boolean =>
      this.#declared.some(
        (each) => each.direction !== 'in' && isWithin(join(dirname(path), name), each.path),
      );
    const neighbours = names.filter((name) => name !== basename(text) && !isOutput(name));
    if (neighbours.length > MOST_NEIGHBOURS)
      abandon(`hands a native add-on ${path}, which is about to change`);
    for (const name of neighbours) disk.symlinkSync(join(dirname(path), name), join(folder, name));
    // Under its real name, a cache of the add-on's could give the main thread what a wasted call has read.
    if (isReal) disk.symlinkSync(path, file);
    else if (content) writeContent(file, content, 'w');
    const { revision } = files;
    this.#private.set(path, {
      file,
      mayChange,
      neighbours: neighbours.length,
      stamp: stampOf(file),
      revision,
    });
    return file;
  }

  #resolve(text: string): string {
    try {
      return this.#scope.resolve(text, true);
    } catch (error) {
      if (error instanceof CallFailure) abandon(`hands a native add-on ${text}, which leads nowhere`);
      throw error;
    }
  }

  /** The add-on's own arguments stay as they are, since the task may look at them again. */
  #replace(value: unknown, paths: ReadonlyMap<string, string>, depth: number): unknown {
    if (typeof value === 'string') return paths.get(value) ?? value;
    if (typeof value === 'function' && depth === 0) {
      const collect = (given: unknown): void => this.#collect(given);
      return function (this: unknown, ...given: unknown[]): unknown {
        collect(given);
        return Reflect.apply(value, this, given) as unknown;
      };
    }
    if (!stringsIn(value, depth).some((text) => (paths.get(text) ?? text) !== text)) return value;
    if (!isData(value)) abandon('hands a native add-on an object that holds the path of a declared file');
    const copy = (Array.isArray(value) ? [...value] : { ...value }) as Record<string, unknown>;
    for (const [key, member] of membersOf(value))
      if (member !== undefined) copy[key] = this.#replace(member, paths, depth + 1);
    return copy;
  }

  /** Takes what the add-on has written so far, before the task hears `answer` from it. */
  #collect(answer: unknown): void {
    const scope = this.#scope;
    if (this.#private.size === 0 || scope.gaveUp) return;
    try {
      scope.guarded(() => {
        const { folder } = scope.files.staging;
        if (stringsIn(answer).some((text) => text.includes(folder)))
          abandon('uses a native add-on that shows where its files lie');
        for (const [path, each] of this.#private) this.#take(path, each);
        for (const each of this.#private.values()) each.revision = scope.files.revision;
      });
    } catch (error) {
      // The call has been marked, and a throw would go into native code.
      if (error !== ABANDONED) scope.giveUpQuietly('could not use the files of a native add-on');
    }
  }

  #take(path: string, each: PrivateFile): void {
    const { files, descriptors } = this.#scope;
    const stamp = stampOf(each.file);
    if (disk.readdirSync(dirname(each.file)).length !== each.neighbours + Number(stamp !== undefined))
      abandon(`uses a native add-on that makes other files beside ${path}`);
    if (stamp === each.stamp) return;
    const stats = stamp === undefined ? undefined : disk.lstatSync(each.file);
    const isPlain = stats?.isFile() && (stats.mode & 0o7777) === (0o666 & ~files.staging.currentUmask());
    if (!each.mayChange || !isPlain || files.hasChangedSince(each.revision, path))
      abandon(`uses a native add-on that does more to ${path} than its tag says`);
    const content = [files.staging.keep([{ file: each.file, size: stats!.size }])];
    if (contentIncludes(content, files.staging.folder))
      abandon('uses a native add-on that shows where its files lie');
    descriptors.beforeChanging(path);
    files.write(path, content, 'write');
    each.stamp = stamp;
  }
}
