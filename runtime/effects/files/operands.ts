// What each function of `node:fs` does with its arguments. All that listen to the hook go by this table.
import { constants } from 'node:fs';
import { fileURLToPath } from 'node:url';

/**
 * `look` asks about a file, and `describe` sets its mode, owner or times. `write` replaces the contents, and `update`
 * changes what it may also read. `name` makes or removes the name itself.
 */
export type Use = 'look' | 'read' | 'list' | 'write' | 'append' | 'update' | 'describe' | 'name';

export interface Operand {
  /** A path, a descriptor or a handle, as it was given. */
  readonly given: unknown;
  readonly use: Use;
  /** Whether a symbolic link at the end of the path is followed. */
  readonly follows: boolean;
}

/** A use for each leading argument. With `!`, a link there is not followed. */
type OperationRow = readonly (Use | `${Use}!` | undefined)[];

const { O_APPEND, O_CREAT, O_DIRECTORY, O_RDWR, O_TRUNC, O_WRONLY } = constants;

export function useOfFlags(flags: unknown): Use {
  if (typeof flags === 'string') {
    if (flags.includes('w')) return 'write';
    return flags.includes('+') ? 'update' : flags.includes('a') ? 'append' : 'read';
  }
  if (typeof flags !== 'number' || (flags & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC)) === 0) return 'read';
  if (flags & O_DIRECTORY) return 'look'; // It makes a file without a name.
  return flags & O_TRUNC ? 'write' : flags & O_APPEND && !(flags & O_RDWR) ? 'append' : 'update';
}

const flagOf = (options: unknown): unknown => (options as { flag?: unknown } | null | undefined)?.flag;

const ROWS: readonly (readonly [
  names: string,
  row: OperationRow | ((args: readonly unknown[]) => OperationRow),
])[] = [
  ['access exists stat fstat statfs realpath watch watchFile unwatchFile', ['look']],
  ['lstat readlink', ['look!']],
  ['readFile read readv openAsBlob', ['read']],
  ['readdir opendir', ['list']],
  ['glob close', []],
  ['open', (args) => [useOfFlags(args[1])]],
  ['writeFile', (args) => [useOfFlags(flagOf(args[2]) ?? 'w')]],
  ['appendFile', (args) => [useOfFlags(flagOf(args[2]) ?? 'a')]],
  ['write writev truncate ftruncate fsync fdatasync', ['update']],
  ['chmod fchmod chown fchown utimes futimes', ['describe']],
  ['lchmod lchown lutimes', ['describe!']],
  ['copyFile cp', ['read', 'write']],
  ['mkdir mkdtemp mkdtempDisposable rm rmdir unlink', ['name!']],
  ['rename', ['update!', 'write!']],
  ['symlink', [undefined, 'name!']],
  // The file may be changed through its new name.
  ['link', ['describe', 'name!']],
];

const TABLE = new Map(ROWS.flatMap(([names, row]) => names.split(' ').map((name) => [name, row] as const)));

/** `name` is without `Sync`. False for what touches no file by itself, and for what a newer Node has added. */
export function usesFiles(name: string): boolean {
  return TABLE.has(name);
}

export function operandsOf(name: string, args: readonly unknown[]): Operand[] {
  const row = TABLE.get(name) ?? [];
  return (typeof row === 'function' ? row(args) : row).flatMap((use, index) =>
    use ? { given: args[index], use: use.replace('!', '') as Use, follows: !use.endsWith('!') } : [],
  );
}

export function isChange({ use }: Pick<Operand, 'use'>): boolean {
  return use !== 'look' && use !== 'read' && use !== 'list';
}

/** Undefined for a descriptor, a handle, or what the function itself will refuse. */
export function spellingOf(given: unknown): string | undefined {
  if (given instanceof URL) return given.href.startsWith('file:///') ? fileURLToPath(given) : undefined;
  if (given instanceof Uint8Array) return Buffer.from(given).toString();
  return typeof given === 'string' ? given : undefined;
}
