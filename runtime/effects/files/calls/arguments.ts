import { constants } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { abandon } from '../../io/abandon.js';

const MAX_PATH_BYTES = 1000;
const MAX_NAME_BYTES = 255;

/** Whatever is unusual or wrong is left to the real function, and to its error messages. */
export function unusual(what: string): never {
  return abandon(`passes node:fs ${what} that only the main thread can handle`);
}

export function pathArgument(value: unknown): string {
  let path = value;
  if (value instanceof URL) path = fileURLToPath(value);
  else if (value instanceof Uint8Array) path = Buffer.from(value).toString();
  if (typeof path !== 'string' || path === '' || path.includes('\0') || path.includes('\uFFFD'))
    unusual('a path');
  const tooLong =
    Buffer.byteLength(path) > MAX_PATH_BYTES ||
    path.split('/').some((name) => Buffer.byteLength(name) > MAX_NAME_BYTES);
  return tooLong || !path.isWellFormed() ? unusual('a path') : path;
}

export interface FsOptions {
  encoding?: BufferEncoding;
  flag?: unknown;
  mode?: unknown;
  flush?: boolean;
  recursive?: boolean;
  force?: boolean;
  withFileTypes?: boolean;
  throwIfNoEntry?: boolean;
  bigint?: boolean;
  maxRetries?: number;
  retryDelay?: number;
}

function isValid(name: string, value: unknown): boolean {
  if (name === 'flag' || name === 'mode') return true;
  if (name === 'encoding') return value == null || (typeof value === 'string' && Buffer.isEncoding(value));
  if (name === 'maxRetries' || name === 'retryDelay') return isCount(value);
  return typeof value === 'boolean';
}

export function isCount(value: unknown): value is number {
  return Number.isInteger(value) && (value as number) >= 0 && (value as number) < 2 ** 31;
}

export function optionsArgument(value: unknown, ...known: (keyof FsOptions)[]): FsOptions {
  if (value === undefined) return {};
  if (known.includes('encoding') && typeof value !== 'object')
    return optionsArgument({ encoding: value }, 'encoding');
  if (known.includes('encoding') && value === null) return {};
  if (typeof value !== 'object' || value === null || Object.getPrototypeOf(value) !== Object.prototype)
    unusual('options');
  for (const [name, option] of Object.entries(value)) {
    if (!known.includes(name as keyof FsOptions) || !isValid(name, option)) unusual(`an option, ${name},`);
  }
  return value;
}

export function modeArgument(value: unknown, otherwise?: number): number {
  const mode =
    typeof value === 'string' && /^[0-7]+$/.test(value) ? parseInt(value, 8) : (value ?? otherwise);
  return isCount(mode) && mode <= 0o777 ? mode : unusual('a mode');
}

export function dataArgument(value: unknown, encoding: BufferEncoding | undefined): Uint8Array {
  if (typeof value === 'string') return Buffer.from(value, encoding ?? 'utf8');
  return ArrayBuffer.isView(value)
    ? new Uint8Array(value.buffer, value.byteOffset, value.byteLength)
    : unusual('data');
}

export interface Flags {
  reads: boolean;
  writes: boolean;
  creates: boolean;
  exclusive: boolean;
  truncates: boolean;
  appends: boolean;
}

const { O_RDONLY, O_WRONLY, O_RDWR, O_CREAT, O_EXCL, O_TRUNC, O_APPEND } = constants;

function flagBits(text: string): number {
  if (!/^(r|[wa]x?)\+?$/.test(text)) unusual('flags');
  const opening = { r: 0, w: O_CREAT | O_TRUNC, a: O_CREAT | O_APPEND }[text[0]] ?? 0;
  const oneWay = text[0] === 'r' ? O_RDONLY : O_WRONLY;
  return opening | (text.includes('x') ? O_EXCL : 0) | (text.endsWith('+') ? O_RDWR : oneWay);
}

export function flagsArgument(value: unknown): Flags {
  const bits = typeof value === 'string' ? flagBits(value) : value;
  if (!isCount(bits) || bits & ~(O_WRONLY | O_RDWR | O_CREAT | O_EXCL | O_TRUNC | O_APPEND)) unusual('flags');
  const has = (bit: number): boolean => (bits & bit) !== 0;
  const writes = has(O_WRONLY | O_RDWR);
  if ((!writes && bits !== O_RDONLY) || (has(O_WRONLY) && has(O_RDWR)) || (has(O_EXCL) && !has(O_CREAT)))
    unusual('flags');
  return {
    reads: !has(O_WRONLY),
    writes,
    creates: has(O_CREAT),
    exclusive: has(O_EXCL),
    truncates: has(O_TRUNC),
    appends: has(O_APPEND),
  };
}
