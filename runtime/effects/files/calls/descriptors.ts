import { constants } from 'node:fs';
import { abandon } from '../../io/abandon.js';
import { isInline, writeContent } from '../store/content.js';
import { disk, isWithin } from '../store/disk.js';
import type { Transaction } from '../store/transaction.js';
import type { Content } from '../types.js';
import type { Flags } from './arguments.js';

interface Descriptor {
  path: string;
  /** The private file that a descriptor for writing is really open on. */
  copy?: string;
  /** Whether the copy holds only what is appended, and not the older content. */
  isTail: boolean;
}

/** Each descriptor is a real one on a private file, so that reading, writing and their errors are Node's own. */
export class Descriptors {
  readonly #open = new Map<number, Descriptor>();

  constructor(private readonly files: () => Transaction) {}

  get count(): number {
    return this.#open.size;
  }

  get(fd: unknown): Descriptor {
    return this.#open.get(fd as number) ?? abandon(`uses descriptor ${String(fd)}, which it did not open`);
  }

  openForReading(path: string): number {
    const content = this.files().content(path);
    const [first] = content;
    const file = content.length === 1 && !isInline(first) ? first.file : this.#copyOf(content);
    return this.#add(disk.openSync(file, 'r'), { path, isTail: false });
  }

  openForWriting(path: string, flags: Flags, mode: number): number {
    const files = this.files();
    const isTail = flags.appends && !flags.reads && !flags.truncates;
    files.write(path, [], flags.truncates ? 'write' : 'append', mode);
    const copy = this.#copyOf(isTail || flags.truncates ? [] : files.content(path));
    const access =
      (flags.reads ? constants.O_RDWR : constants.O_WRONLY) | (flags.appends ? constants.O_APPEND : 0);
    return this.#add(disk.openSync(copy, access), { path, copy, isTail });
  }

  close(fd: number): void {
    const { path, copy, isTail } = this.get(fd);
    const { size } = disk.fstatSync(fd);
    disk.closeSync(fd);
    this.#open.delete(fd);
    if (copy === undefined) return;
    const files = this.files();
    files.write(path, [files.staging.adopt(copy, size)], isTail ? 'append' : 'write');
  }

  /** Drops what is still open. */
  discard(): void {
    for (const fd of this.#open.keys()) disk.closeSync(fd);
    this.#open.clear();
  }

  /** Shows by name what has been written through a descriptor so far. */
  beforeReading(path: string): void {
    for (const [fd, { path: open, copy, isTail }] of this.#open) {
      if (open !== path || copy === undefined) continue;
      if (isTail) abandon(`reads ${path} while it is open for appending`);
      const files = this.files();
      files.write(path, [files.staging.keep([{ file: copy, size: disk.fstatSync(fd).size }])], 'write');
    }
  }

  beforeChanging(path: string): void {
    for (const open of this.#open.values()) {
      if (isWithin(open.path, path)) abandon(`changes ${path} while it is open`);
    }
  }

  isBeingWritten(folder: string): boolean {
    return [...this.#open.values()].some(({ path, copy }) => copy !== undefined && isWithin(path, folder));
  }

  #copyOf(content: Content): string {
    const file = this.files().staging.newPath();
    writeContent(file, content, 'w', 0o600);
    return file;
  }

  #add(fd: number, descriptor: Descriptor): number {
    this.#open.set(fd, descriptor);
    return fd;
  }
}
