// The files that a run has read, as they were before it. Each thread appends lines of JSON to a file of its own.

import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { threadId } from 'node:worker_threads';
import { isWithin } from '../../../effects/files/store/disk.js';
import { checksumOf, SYSTEM_PATH } from './format.js';

export const STDIN = '/dev/stdin';
const PREFIX = 'inputs-';
/** This file is there once the run has started an external program. */
const PROGRAMS = 'programs';
/** A larger file is known by its size and time. */
const CHECKED_BYTES = 1 << 20;
/** Nothing tells whether a pipe will give the same again. */
const STREAM = 'a stream';
const PACKAGES = /[\\/]node_modules[\\/]/;

/** The names in a folder, or a text that changes with the contents of a file. */
type InputState = string | readonly string[];

export interface InputSetup {
  readonly folder: string;
  /** What has changed since then is the run's own work, or that of its programs. */
  readonly startMs: number;
  /** The run is never resumed, so nothing need be noted. */
  readonly isOff?: boolean;
}

function statsOf(path: string): fs.Stats {
  const stats = path === STDIN ? fs.fstatSync(0) : fs.statSync(path);
  // Node 20's loaders stop following links if the last `stat` was of a pipe.
  if (!stats.isFile() && !stats.isDirectory()) fs.statSync('/');
  return stats;
}

function stateOf(path: string, stats: fs.Stats): InputState | undefined {
  if (stats.isDirectory()) return fs.readdirSync(path);
  if (stats.isFIFO() || stats.isSocket()) return STREAM;
  if (!stats.isFile()) return undefined;
  const isChecked = path !== STDIN && stats.size <= CHECKED_BYTES;
  return `${stats.size} ${isChecked ? checksumOf(path, stats.size) : stats.mtimeMs}`;
}

export class InputLog {
  readonly #setup: InputSetup;
  readonly #seen = new Set<string>();
  #fd: number | undefined;

  constructor(setup: InputSetup) {
    this.#setup = setup;
  }

  /** `path` leads through no symbolic link. A folder counts by its names. */
  note(path: string): void {
    if (this.#setup.isOff || this.#seen.has(path)) return;
    this.#seen.add(path);
    const { folder, startMs } = this.#setup;
    const isSystem = SYSTEM_PATH.test(path) && path !== STDIN && !path.startsWith('/dev/fd/');
    if (isSystem || PACKAGES.test(path) || isWithin(path, dirname(folder))) return;
    try {
      const stats = statsOf(path);
      const sinceMs = stats.isFile() ? stats.ctimeMs : stats.isDirectory() ? stats.birthtimeMs : 0;
      const state = sinceMs > startMs ? undefined : stateOf(path, stats);
      if (state === undefined) return;
      this.#fd ??= fs.openSync(join(folder, PREFIX + threadId), 'a', 0o600);
      fs.writeSync(this.#fd, `${JSON.stringify([path, state])}\n`);
    } catch {
      // It cannot be read, so it is no input; or the run keeps no log any more.
    }
  }

  /** An external program may read any variable of the environment. */
  noteProgram(): void {
    if (this.#setup.isOff || this.#seen.has(PROGRAMS)) return;
    this.#seen.add(PROGRAMS);
    try {
      fs.writeFileSync(join(this.#setup.folder, PROGRAMS), '', { mode: 0o600 });
    } catch {
      // The run keeps no log any more.
    }
  }
}

export function hasStartedProgram(folder: string): boolean {
  return fs.existsSync(join(folder, PROGRAMS));
}

function* readInputs(folder: string): Generator<[path: string, state: InputState]> {
  for (const name of fs.readdirSync(folder).filter((name) => name.startsWith(PREFIX))) {
    for (const line of fs.readFileSync(join(folder, name), 'utf8').split('\n')) {
      try {
        yield JSON.parse(line) as [string, InputState];
      } catch {
        // A kill has torn the last line.
      }
    }
  }
}

function presentState(path: string): InputState | undefined {
  try {
    return stateOf(path, statsOf(path));
  } catch {
    return undefined;
  }
}

/** Says which input is no longer as the run found it, apart from the paths that are as the run has left them. */
export function findChangedInput(folder: string, isAsLeft: (path: string) => boolean): string | undefined {
  for (const [path, state] of readInputs(folder)) {
    if (state === STREAM) return `it read ${path}, which may give something else now`;
    if (typeof state === 'string') {
      if (!isAsLeft(path) && presentState(path) !== state) return `its input ${path} has changed`;
      continue;
    }
    const present = presentState(path);
    const [before, now] = [new Set(state), new Set(typeof present === 'object' ? present : [])];
    const stranger = [...before, ...now]
      .filter((name) => before.has(name) !== now.has(name))
      .map((name) => join(path, name))
      .find((child) => !isAsLeft(child) && child !== dirname(folder));
    if (stranger) return `${stranger} has come or gone since it listed that folder`;
  }
  return undefined;
}
