import { constants } from 'node:fs';
import { ABANDONED, abandon, markAbandoned } from '../../io/abandon.js';
import { atOneGlance } from '../store/disk.js';
import { resolvePath, type PathTree } from '../store/resolve.js';
import type { Transaction } from '../store/transaction.js';
import type { Declared, FileKind } from '../types.js';
import { Descriptors } from './descriptors.js';
import { fail } from './failure.js';

const SYSTEM_PATH = /^\/(proc|sys|dev(?!\/shm(\/|$)))\//;

export interface ScopeOptions {
  transaction(): Transaction;
  cwd(): string;
  declared: readonly Declared[];
  /** The task's number, if its calls may be left to the main thread for being short. */
  task?: number | undefined;
  /**
   * The scout's work is only a forecast, so it takes its changes to succeed. It must: the main program
   * runs on beside it as far as the next call, and may have made the same change already.
   */
  forecasts: boolean;
}

/** What the patched functions work on: one call on a worker, or the timeline on the scout. */
export class Scope implements PathTree {
  readonly descriptors = new Descriptors(() => this.files);
  /** Asynchronous calls and programs that have yet to report. */
  pending = 0;
  /** How many operations and programs have been started, and whether any was waited for without an `await`. */
  uses = 0;
  isUsedSynchronously = false;
  gaveUp = false;
  readonly #spellings = new Map<string, string>();

  constructor(readonly options: ScopeOptions) {}

  get files(): Transaction {
    return this.options.transaction();
  }

  noteUse(isSynchronous: boolean): void {
    this.uses++;
    this.isUsedSynchronously ||= isSynchronous;
  }

  linkTarget(path: string): string {
    this.#admit(path);
    return this.files.linkTarget(path);
  }

  enter(path: string): void {
    const kind = this.files.kind(path);
    if (kind !== 'dir') fail(kind === 'absent' ? 'ENOENT' : 'ENOTDIR');
  }

  /** Resolves a path that is to be looked at. It must exist. */
  find(spelling: string, followLast = true): { path: string; kind: FileKind } {
    const mustBeDirectory = spelling.endsWith('/');
    const path = this.resolve(spelling, followLast || mustBeDirectory);
    this.descriptors.beforeReading(path);
    const kind = this.files.kind(path);
    if (kind === 'absent') fail('ENOENT');
    if (kind === 'other') abandon(`uses ${path}, which is a device, a pipe or a socket`);
    if (mustBeDirectory && kind !== 'dir') fail('ENOTDIR');
    return { path, kind };
  }

  /** Resolves a path that is to be changed, without asking what is there. */
  target(spelling: string, followLast = true): string {
    if (/(^|\/)\.{0,2}$/.test(spelling)) abandon(`changes ${spelling}, which does not end in a name`);
    const path = this.resolve(spelling, followLast);
    this.descriptors.beforeChanging(path);
    return path;
  }

  resolve(spelling: string, followLast: boolean): string {
    const translated = this.files.observer.lower.translate(spelling);
    const path = atOneGlance(() => resolvePath(this, this.options.cwd(), translated, followLast));
    this.#admit(path);
    return path;
  }

  /** Gives up unless the real call would be allowed the access. */
  requireAccess(path: string, mode: number): void {
    const own = this.files.own(path);
    if (own === undefined) return this.files.observer.require(`access:${mode}`, path);
    const ownerBits = (mode & (constants.R_OK | constants.W_OK | constants.X_OK)) << 6;
    if ((this.files.modeBits(path) & ownerBits) !== ownerBits) abandon(`lacks a permission for ${path}`);
  }

  /** Runs a part of the view. Whatever goes wrong in it is no error of the task's, which runs in place instead. */
  guarded<Result>(action: () => Result): Result {
    try {
      return action();
    } catch (error) {
      if (error === ABANDONED || error instanceof Error) this.gaveUp = true;
      if (error instanceof Error) abandon(`could not use its files ahead of its turn (${error.message})`);
      throw error;
    }
  }

  /** Gives up from where a throw would not reach the task. */
  giveUpQuietly(reason: string): void {
    this.gaveUp = true;
    markAbandoned(reason);
  }

  #admit(path: string): void {
    if (process.platform === 'win32') abandon('uses files on Windows');
    if (SYSTEM_PATH.test(path)) abandon(`uses ${path}, which is no ordinary file`);
    if (this.options.forecasts) return;
    // Some file systems take such names for one file.
    const folded = path.normalize().toLowerCase();
    if ((this.#spellings.get(folded) ?? path) !== path)
      abandon(`uses ${path} and a name that differs only in case`);
    this.#spellings.set(folded, path);
  }
}

/** A scope that is made on first use, so that a call which touches no file costs nothing. */
export interface ScopeSource {
  scope: Scope | undefined;
  createScope(): Scope;
  /** Whether a version stands in front of the real file. */
  isOverlaid(path: string): boolean;
}

let source: ScopeSource | undefined;

export function setScopeSource(next: ScopeSource | undefined): void {
  source = next;
}

export function scopeSource(): ScopeSource | undefined {
  return source;
}

export function currentScope(): Scope | undefined {
  return source && (source.scope ??= source.createScope());
}
