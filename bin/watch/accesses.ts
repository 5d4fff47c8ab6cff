// What a watched run does with files. It appends a line of JSON to a log before each first access, so a kill loses none.
import fs from 'node:fs';
import { bypassingView } from '../../runtime/effects/files/store/disk.js';

/** `path` is as the program has spelt it, made absolute, and `real` leads through no link. */
export type Access =
  | {
      readonly use: 'look' | 'read' | 'list';
      readonly path: string;
      readonly real: string;
      readonly state: string;
    }
  /** `tree` changes all that lies beneath the path too. */
  | { readonly use: 'write' | 'tree'; readonly real: string }
  /** An external program or an add-on is at work, whose writes cannot be seen. */
  | { readonly use: 'unseen' };

export type Input = Extract<Access, { path: string }>;

/** A text that changes with the file. For a folder that is listed, its names with slashes between. */
export function stateOf({ use, path }: Pick<Input, 'use' | 'path'>): string {
  return bypassingView(() => {
    try {
      if (use === 'list') return `/${fs.readdirSync(path).join('/')}`;
      const stats = fs.statSync(path, { bigint: true, throwIfNoEntry: false });
      if (!stats?.isFile()) return stats ? 'other' : '';
      return [stats.ino, stats.size, stats.mtimeNs, stats.ctimeNs].join();
    } catch {
      return '';
    }
  });
}

export function writeAccess(log: number, access: Access): void {
  try {
    bypassingView(() => fs.writeSync(log, `${JSON.stringify(access)}\n`));
  } catch {
    // A full disk must not change what the program does.
  }
}

/** Follows a log while it grows. */
export class AccessReader {
  readonly #fd: number;
  #position = 0;

  constructor(file: string) {
    this.#fd = fs.openSync(file, 'a+', 0o600);
  }

  /** Those since the last time. */
  take(): Access[] {
    const room = Buffer.allocUnsafe(fs.fstatSync(this.#fd).size - this.#position);
    const bytes = room.subarray(0, fs.readSync(this.#fd, room, 0, room.length, this.#position));
    const end = bytes.lastIndexOf('\n') + 1;
    this.#position += end;
    return bytes
      .toString('utf8', 0, end)
      .split('\n')
      .flatMap((line) => {
        try {
          return JSON.parse(line) as Access;
        } catch {
          return []; // It is empty, or a full disk has torn it.
        }
      });
  }

  close(): void {
    fs.closeSync(this.#fd);
  }
}
