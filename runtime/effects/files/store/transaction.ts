import { constants } from 'node:fs';
import { dirname } from 'node:path';
import { abandon } from '../../io/abandon.js';
import type { Change, Content, Entry, FileRecord, FileKind, Mode, Piece, ProgramRun } from '../types.js';
import { isInline, isShared, sizeOf } from './content.js';
import { isWithin } from './disk.js';
import { ABSENT, compose } from './entries.js';
import { type LowerLayerMaker, listThrough, maskedMode } from './lower-layer.js';
import { type Guard, Observer } from './observer.js';
import type { MemoryStaging } from './memory-staging.js';
import { Staging } from './staging.js';
import { PAUSE_MS } from './times.js';

const MAX_PIECES = 16;
// Taken before the program can replace it.
export const wallClock = Date.now;

/**
 * The files as one call sees them: its own changes in front of the lower layer. It asks the lower layer as little
 * as it can, since each answer is a way to be wrong. All paths here are resolved already.
 */
export class Transaction {
  readonly staging: Staging;
  readonly observer: Observer;
  readonly programs: ProgramRun[] = [];
  readonly #own = new Map<string, Entry>();
  readonly #changes: Change[] = [];
  /** No write is merged into a change before this revision. */
  #sealed = 0;
  /** When the last write was made, or else when the call began. */
  lastWriteMs = wallClock();

  constructor(folder: string, lower: LowerLayerMaker, guard?: Guard, inMemory?: MemoryStaging) {
    this.staging = new Staging(folder, inMemory);
    this.observer = new Observer(
      lower(() => this.staging.currentUmask()),
      this.staging,
      guard,
    );
  }

  /** Grows with the changes that are made. */
  get revision(): number {
    return this.#changes.length;
  }

  /** Keeps the changes that follow apart from the earlier ones, and gives the revision. */
  beginChanges(): number {
    return (this.#sealed = this.revision);
  }

  changesSince(revision: number): Change[] {
    return this.#changes.slice(revision);
  }

  /** Whether a change since `revision` may have altered the mode or times of `path`. */
  hasChangedSince(revision: number, path: string): boolean {
    const touches = (changed: string): boolean => dirname(changed) === path || isWithin(path, changed);
    return this.#changes
      .slice(revision)
      .some((change) => touches(change.path) || ('to' in change && touches(change.to)));
  }

  /** Whether a change before `revision` has removed or replaced a name in `folder`. */
  hasChangedNames(folder: string, revision: number): boolean {
    const isInside = (path: string): boolean => dirname(path) === folder;
    return this.#changes
      .slice(0, revision)
      .some(
        (change) =>
          /^(unlink|rmdir|rename)$/.test(change.action) &&
          (isInside(change.path) || ('to' in change && isInside(change.to))),
      );
  }

  changedSince(revision: number): Set<string> {
    return new Set(
      this.#changes
        .slice(revision)
        .flatMap((change) => ('to' in change ? [change.path, change.to] : change.path)),
    );
  }

  get hasSetTimes(): boolean {
    return this.#changes.some(({ action }) => action === 'utimes');
  }

  /** Where the call has put something, in the order of the files' times. */
  ownPaths(): string[] {
    return [...this.#own.keys()];
  }

  /** What the call itself has put at `path`. A directory that it made holds nothing else. */
  own(path: string): Entry | undefined {
    const entry = this.#own.get(path);
    if (entry) return entry;
    const parent = this.#own.get(dirname(path));
    return parent && !(parent.kind === 'dir' && parent.keeps) ? ABSENT : undefined;
  }

  kind(path: string): FileKind {
    return this.own(path)?.kind ?? (this.observer.ask('kind', path) as FileKind);
  }

  /** Empty if it is no link. Unlike `kind`, this does not depend on whether a file is there. */
  linkTarget(path: string): string {
    const own = this.own(path);
    if (own) return own.kind === 'link' ? own.target : '';
    return this.observer.ask('link', path) as string;
  }

  list(path: string): readonly string[] {
    const own = this.own(path);
    const older = own?.kind === 'dir' && !own.keeps ? '' : (this.observer.ask('listing', path) as string);
    if (older.includes('\uFFFD')) abandon(`lists ${path}, where a name is not UTF-8`);
    return listThrough(this.#own, path, older === '' ? [] : older.split('/'));
  }

  /** The names in a directory as far as they are known now. The call does not come to depend on them. */
  glance(path: string): readonly string[] {
    const own = this.own(path);
    return listThrough(
      this.#own,
      path,
      own?.kind === 'dir' && !own.keeps ? [] : this.observer.lower.list(path),
    );
  }

  /** Good until the next change. */
  content(path: string): Content {
    const own = this.own(path);
    if (own?.kind !== 'file') return this.observer.content(path);
    this.#requireOwnerAccess(path);
    return own.appends && this.#wasThere(path)
      ? [...this.observer.content(path), ...own.content]
      : own.content;
  }

  /** Good for ever, so that it can be the content of another file. */
  lastingContent(path: string): Content {
    return this.content(path).map((piece) =>
      !isInline(piece) && piece.file === path ? this.staging.keep([piece]) : piece,
    );
  }

  size(path: string): number {
    const own = this.own(path);
    if (own?.kind !== 'file') return this.observer.ask('size', path) as number;
    return (
      sizeOf(own.content) +
      (own.appends && this.#wasThere(path) ? (this.observer.ask('size', path) as number) : 0)
    );
  }

  modeBits(path: string): number {
    const { bits, masked } = this.#mode(path);
    return masked ? maskedMode(bits, this.observer.ask('newMode', path) as number, this.kind(path)) : bits;
  }

  /** The mode of a file as far as it is known now. The call does not come to depend on an older version. */
  likelyModeBits(path: string): number {
    const own = this.own(path);
    if (own && !('keeps' in own && own.keeps)) return this.modeBits(path);
    const { lower } = this.observer;
    const older = lower.ask('mode', path) as number | undefined;
    return (
      older ?? maskedMode(own?.mode.bits ?? 0o666, lower.ask('newMode', path) as number, own?.kind ?? 'file')
    );
  }

  /** Whether a file can be written at `path`, without asking whether one is there. */
  isWritable(path: string): boolean {
    const own = this.own(path);
    if (own === undefined) return this.observer.ask('writable', path) === true;
    this.#requireOwnerAccess(path);
    return own.kind === 'file' || own.kind === 'absent';
  }

  write(
    path: string,
    content: Content,
    action: 'write' | 'append',
    mode = 0o666,
    timeMs = wallClock(),
  ): void {
    this.#requireWritable(path);
    const own = this.#own.get(path);
    if (action === 'append' && own?.kind === 'file') {
      (own.content as Piece[]).push(...content); // In place, or a long log would take quadratic time.
    } else {
      const appends = action === 'append';
      this.#put(path, {
        kind: 'file',
        content: [...content],
        appends,
        mode: { bits: mode, masked: true },
        keeps: true,
      });
    }
    const entry = this.#own.get(path)!;
    this.#own.delete(path);
    this.#own.set(path, entry);
    const last = this.revision > this.#sealed ? this.#changes.at(-1) : undefined;
    if (last?.path !== path || !('content' in last))
      this.#changes.push({ action, path, content: [...content], mode });
    else if (action === 'append') (last.content as Piece[]).push(...content);
    else Object.assign(last, { action, content: [...content] });
    if (timeMs - this.lastWriteMs >= PAUSE_MS) Object.assign(this.#changes.at(-1)!, { followsPause: true });
    this.lastWriteMs = Math.max(this.lastWriteMs, timeMs);
  }

  setTime(path: string, nanoseconds: string): void {
    this.#requireReplaceable(path);
    this.#changes.push({ action: 'utimes', path, nanoseconds });
  }

  /** Makes a directory unless one is there. Only if the caller has asked does the call depend on which it was. */
  ensureDirectory(path: string, mode = 0o777): void {
    if ((mode & 0o700) !== 0o700) abandon(`makes ${path} without full access to it`);
    const own = this.own(path);
    if (own?.kind === 'dir') return;
    if (own === undefined) this.observer.require('mayBeDirectory', path);
    else if (own.kind !== 'absent') abandon(`makes a directory in place of ${path}`);
    this.#put(path, { kind: 'dir', mode: { bits: mode, masked: true }, keeps: true });
    this.#changes.push({ action: 'mkdir', path, mode });
  }

  /** Makes a directory where the caller has found nothing. */
  makeDirectory(path: string, mode?: number): void {
    this.#requireReplaceable(path);
    this.#own.set(path, ABSENT);
    this.ensureDirectory(path, mode);
  }

  makeLink(path: string, target: string): void {
    this.#requireReplaceable(path);
    this.#own.set(path, { kind: 'link', target });
    this.#changes.push({ action: 'symlink', path, target });
  }

  remove(path: string, action: 'unlink' | 'rmdir'): void {
    this.#requireReplaceable(path);
    this.#own.set(path, ABSENT);
    this.#changes.push({ action, path });
  }

  changeMode(path: string, bits: number): void {
    if (bits > 0o777) abandon(`gives ${path} a special mode`); // A write may clear those bits.
    this.#requireWritable(path);
    this.#requireReplaceable(path);
    this.#put(path, {
      kind: 'file',
      content: [],
      appends: true,
      mode: { bits, masked: false },
      keeps: false,
    });
    this.#changes.push({ action: 'chmod', path, mode: bits });
  }

  moveFile(path: string, to: string): void {
    this.#requireWritable(path);
    this.#requireWritable(to);
    const content = this.lastingContent(path);
    this.#move(path, to, { kind: 'file', content, appends: false, mode: this.#mode(path), keeps: false });
  }

  /** Moves a directory that this call made to where the caller has found nothing. */
  moveDirectory(path: string, to: string): void {
    const own = this.own(path);
    if (own?.kind !== 'dir' || own.keeps || isWithin(to, path)) abandon(`renames the directory ${path}`);
    const inside = [...this.#own].filter(([other]) => other !== path && isWithin(other, path));
    this.#move(path, to, own);
    for (const [other, entry] of inside)
      this.#own.set(other, ABSENT).set(to + other.slice(path.length), entry);
  }

  toRecord(complete: boolean): FileRecord {
    // A piece in shared memory is another call's, and may not last as long as this call's versions must.
    const needsCopy = (content: Content): boolean => content.length > MAX_PIECES || content.some(isShared);
    const compact = <Holder extends object>(holder: Holder): Holder =>
      'content' in holder && needsCopy(holder.content as Content)
        ? { ...holder, content: [this.staging.keep(holder.content as Content)] }
        : holder;
    const lastWrite = this.#changes.findLast((change) => 'content' in change);
    if (lastWrite && wallClock() - this.lastWriteMs >= PAUSE_MS) lastWrite.precedesPause = true;
    const changes = complete ? this.#changes.map(compact) : [];
    const entries = complete ? [...this.#own].map(([path, entry]) => [path, compact(entry)] as const) : [];
    const { folder, bytes: stagedBytes, umask } = this.staging;
    return {
      complete,
      observations: this.observer.observations,
      umask,
      changes,
      entries,
      programs: this.programs,
      folder,
      stagedBytes,
    };
  }

  #put(path: string, entry: Entry): void {
    this.#own.set(path, compose(this.own(path), entry));
  }

  #move(path: string, to: string, entry: Entry): void {
    this.#requireReplaceable(path);
    this.#requireReplaceable(to);
    if (
      dirname(path) !== dirname(to) &&
      this.observer.ask('device', path) !== this.observer.ask('device', to)
    ) {
      abandon(`renames ${path} to another file system`);
    }
    this.#own.set(path, ABSENT).set(to, entry);
    this.#changes.push({ action: 'rename', path, to });
  }

  #wasThere(path: string): boolean {
    return this.observer.ask('kind', path) !== 'absent';
  }

  #mode(path: string): Mode {
    const own = this.own(path);
    if (own && 'mode' in own && !(own.keeps && this.#wasThere(path))) return own.mode;
    return { bits: this.observer.ask('mode', path) as number, masked: false };
  }

  #requireWritable(path: string): void {
    if (!this.isWritable(path)) abandon(`writes ${path}, which is not a plain writable file with one name`);
  }

  #requireReplaceable(path: string): void {
    const parent = this.own(dirname(path));
    if (parent?.kind !== 'dir' || parent.keeps) this.observer.require('replaceable', path);
  }

  #requireOwnerAccess(path: string): void {
    const own = this.own(path);
    const needed = constants.S_IRUSR | constants.S_IWUSR;
    if (own?.kind === 'file' && (own.mode.bits & needed) !== needed)
      abandon(`uses ${path} after restricting its mode`);
  }
}
