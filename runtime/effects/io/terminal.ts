import { type BigIntStats, fstatSync, statSync } from 'node:fs';
import process from 'node:process';
import type { WriteStream } from 'node:tty';

export interface ScreenSize {
  readonly columns: number;
  readonly rows: number;
}

export type StreamKind = 'socket' | 'pipe' | 'file' | 'null' | 'terminal' | 'device';

/** What a program that inherits them would find at the descriptors 0, 1 and 2. */
export interface StandardStreams {
  readonly kinds: readonly StreamKind[];
  readonly isOutputJoined: boolean;
}

/** A stream has a screen if it is a TTY. */
export interface Terminal {
  readonly stdout: ScreenSize | undefined;
  readonly stderr: ScreenSize | undefined;
  readonly streams?: StandardStreams;
}

/**
 * Node 20's `realpathSync`, and so its loaders, stop following links if the thread's last `stat` was of a pipe. One
 * with `bigint` does not count as such.
 */
export function statStream(fd: number): BigIntStats {
  return fstatSync(fd, { bigint: true });
}

function screenOf(fd: 1 | 2): ScreenSize | undefined {
  // Creating the stream for a pipe would make that pipe non-blocking.
  if (!statStream(fd).isCharacterDevice()) return undefined;
  const { isTTY, columns, rows } = fd === 1 ? process.stdout : process.stderr;
  return isTTY ? { columns, rows } : undefined;
}

export function describeStreams(): StandardStreams {
  const all = [0, 1, 2].map(statStream);
  const kinds = all.map((stats, fd): StreamKind => {
    if (stats.isSocket()) return 'socket';
    if (stats.isFIFO()) return 'pipe';
    if (stats.isFile()) return 'file';
    if (process.getBuiltinModule('node:tty').isatty(fd)) return 'terminal';
    const nowhere = statSync('/dev/null', { bigint: true, throwIfNoEntry: false });
    return stats.rdev === nowhere?.rdev ? 'null' : 'device';
  });
  return { kinds, isOutputJoined: all[1].dev === all[2].dev && all[1].ino === all[2].ino };
}

export function describeTerminal(): Terminal {
  return { stdout: screenOf(1), stderr: screenOf(2), streams: describeStreams() };
}

/** Empty unless the environment or an assigned `isTTY` gives a pipe colours, or takes them from a terminal. */
export function coloursOf(stream: { isTTY?: boolean }): string {
  const isTerminal = 'getColorDepth' in stream;
  const asksDepth = process.env.FORCE_COLOR !== undefined || (isTerminal && stream.isTTY);
  const hasColours = asksDepth
    ? process.getBuiltinModule('node:tty').WriteStream.prototype.getColorDepth() > 2
    : Boolean(stream.isTTY);
  return hasColours === isTerminal ? '' : hasColours ? ' coloured' : ' plain';
}

const TTY_METHODS = [
  'getColorDepth',
  'hasColors',
  'getWindowSize',
  'cursorTo',
  'moveCursor',
  'clearLine',
  'clearScreenDown',
] as const satisfies (keyof WriteStream)[];

/** Gives a stream the members of a TTY. Node's own methods serve, as they need only `write` and the size. */
export function imitateScreen(stream: object, screen: ScreenSize | undefined): void {
  if (!screen) return;
  const { prototype } = process.getBuiltinModule('node:tty').WriteStream;
  Object.assign(stream, { isTTY: true }, screen);
  for (const name of TTY_METHODS) Reflect.set(stream, name, Reflect.get(prototype, name));
}
