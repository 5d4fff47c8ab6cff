// Watches which paths a program hands to `node:fs`, and which commands it starts.
import childProcess from 'node:child_process';
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { fileURLToPath } from 'node:url';
import type { Access } from './types.js';

export interface FileListener {
  accessed(path: string, access: Access): void;
  started(command: string): void;
}

const { statSync } = fs;

/** What each function does to its first arguments. */
const ACCESSES: Record<string, (second: unknown) => readonly Access[]> = {
  readFile: () => ['read'],
  createReadStream: () => ['read'],
  readdir: () => ['list'],
  writeFile: () => ['write'],
  createWriteStream: () => ['write'],
  appendFile: () => ['append'],
  truncate: () => ['update'],
  copyFile: () => ['read', 'write'],
  rename: () => ['update', 'write'],
  open: (flags) => [accessOfFlags(flags)],
};

function accessOfFlags(flags: unknown): Access {
  if (typeof flags === 'number')
    return flags & (fs.constants.O_WRONLY | fs.constants.O_RDWR) ? 'update' : 'read';
  if (typeof flags !== 'string') return 'read';
  if (flags.includes('w')) return 'write';
  if (flags.includes('+')) return 'update';
  return flags.includes('a') ? 'append' : 'read';
}

/** What a call has done to a file, once it has also done `next`. */
export function combine(earlier: Access | undefined, next: Access): Access {
  if (earlier === undefined || earlier === next) return next;
  return earlier === 'write' || earlier === 'list' ? earlier : 'update';
}

/** Changes when a file is written. Undefined for what is not a file. */
export function stampOf(path: string): string | undefined {
  try {
    const stats = statSync(path);
    return stats.isFile() ? `${stats.ino} ${stats.size} ${stats.ctimeMs}` : undefined;
  } catch {
    return undefined;
  }
}

function before(owner: object, name: string, look: (args: unknown[]) => void): void {
  const original: unknown = Reflect.get(owner, name);
  if (typeof original !== 'function') return;
  const apply = (target: typeof original, receiver: unknown, args: unknown[]): unknown => {
    look(args);
    return Reflect.apply(target, receiver, args);
  };
  Reflect.set(owner, name, new Proxy(original, { apply }));
}

export function watchFiles(listener: FileListener): void {
  for (const [name, accessesOf] of Object.entries(ACCESSES)) {
    const look = (args: unknown[]): void => {
      for (const [index, access] of accessesOf(args[1]).entries()) {
        const path = args[index];
        if (typeof path === 'string' || Buffer.isBuffer(path)) listener.accessed(path.toString(), access);
        else if (path instanceof URL && path.href.startsWith('file:///'))
          listener.accessed(fileURLToPath(path), access);
      }
    };
    before(fs, name, look);
    before(fs, `${name}Sync`, look);
    before(fs.promises, name, look);
  }
  const start = (words: unknown[]): void =>
    listener.started(
      words
        .flat()
        .filter((word) => typeof word === 'string')
        .join(' '),
    );
  for (const name of ['spawnSync', 'execSync', 'execFileSync']) before(childProcess, name, start);
  // Every asynchronous form ends here.
  before(childProcess.ChildProcess.prototype, 'spawn', ([options]) =>
    start([(options as { args?: unknown }).args]),
  );
  syncBuiltinESMExports();
}
