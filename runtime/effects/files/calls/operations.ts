import fs from 'node:fs';
import { abandon } from '../../io/abandon.js';
import { bypassingView } from '../store/disk.js';
import { pathArgument } from './arguments.js';
import { CallFailure, systemError } from './failure.js';
import * as reading from './reading.js';
import type { Scope } from './scope.js';
import { bytesToWrite, writeStandardStream } from './standard-streams.js';
import * as writing from './writing.js';

export interface Invocation {
  scope: Scope;
  form: 'sync' | 'callback' | 'promise';
  /** Without it, the result is taken to be used. */
  isResultUsed?: (() => boolean) | undefined;
}

export interface Operation {
  run: (invocation: Invocation, ...args: unknown[]) => unknown;
  /** The system call that its errors name. Without one, a failure is left to the real function. */
  syscall?: string;
  /** Whether its errors name a second path. */
  hasDestination?: boolean;
}

function onDescriptor(original: (fd: number, ...rest: never[]) => unknown): Operation['run'] {
  return ({ scope }, fd, ...rest) => {
    scope.descriptors.get(fd);
    return bypassingView((): unknown => Reflect.apply(original, fs, [fd, ...rest]));
  };
}

const writeToFile = onDescriptor(fs.writeSync);

function write(invocation: Invocation, fd: unknown, data: unknown, ...rest: unknown[]): unknown {
  if (fd !== 1 && fd !== 2) return writeToFile(invocation, fd, data, ...rest);
  const bytes = bytesToWrite(data, rest);
  writeStandardStream(fd, bytes);
  return bytes.length;
}

/** The virtual functions, each of which serves the sync, callback and promise forms of its name. */
export const OPERATIONS = {
  access: {
    run: ({ scope }, path, mode) => reading.access(scope, path, mode),
    syscall: 'access',
  },
  exists: { run: ({ scope }, path) => reading.exists(scope, path) },
  fstat: { run: ({ scope }, fd, options) => reading.fstat(scope, fd, options) },
  lstat: {
    run: ({ scope, form }, path, options) => reading.stat(scope, path, options, false, form === 'sync'),
    syscall: 'lstat',
  },
  stat: {
    run: ({ scope, form }, path, options) => reading.stat(scope, path, options, true, form === 'sync'),
    syscall: 'stat',
  },
  readdir: {
    run: reading.readdir,
    syscall: 'scandir',
  },
  readFile: {
    run: ({ scope }, file, options) => reading.readFile(scope, file, options),
    syscall: 'open',
  },
  readlink: {
    run: ({ scope }, path, options) => reading.readlink(scope, path, options),
    syscall: 'readlink',
  },
  realpath: { run: ({ scope }, path, options) => reading.realpath(scope, path, options) },

  appendFile: {
    run: ({ scope }, file, data, options) => writing.writeFile(scope, file, data, options, 'a'),
    syscall: 'open',
  },
  writeFile: {
    run: ({ scope }, file, data, options) => writing.writeFile(scope, file, data, options, 'w'),
    syscall: 'open',
  },
  chmod: { run: ({ scope }, path, mode) => writing.chmod(scope, path, mode), syscall: 'chmod' },
  copyFile: {
    run: ({ scope }, from, to, mode) => writing.copyFile(scope, from, to, mode),
    syscall: 'copyfile',
    hasDestination: true,
  },
  mkdir: {
    run: ({ scope, isResultUsed }, path, options) => writing.mkdir(scope, path, options, isResultUsed),
    syscall: 'mkdir',
  },
  mkdtemp: { run: ({ scope }, prefix, options) => writing.mkdtemp(scope, prefix, options) },
  rename: {
    run: ({ scope }, from, to) => writing.rename(scope, from, to),
    syscall: 'rename',
    hasDestination: true,
  },
  rm: { run: ({ scope }, path, options) => writing.rm(scope, path, options) },
  rmdir: { run: ({ scope }, path, options) => writing.rmdir(scope, path, options), syscall: 'rmdir' },
  symlink: { run: ({ scope }, target, path, type) => writing.symlink(scope, target, path, type) },
  truncate: { run: ({ scope }, path, length) => writing.truncate(scope, path, length), syscall: 'open' },
  unlink: { run: ({ scope }, path) => writing.unlink(scope, path), syscall: 'unlink' },

  open: { run: ({ scope }, path, flags, mode) => writing.open(scope, path, flags, mode), syscall: 'open' },
  close: { run: ({ scope }, fd) => scope.descriptors.close(fd as number) },
  read: { run: onDescriptor(fs.readSync) },
  readv: { run: onDescriptor(fs.readvSync) },
  write: { run: write },
  writev: { run: onDescriptor(fs.writevSync) },
  ftruncate: { run: ({ scope }, fd, length) => writing.ftruncate(scope, fd, length) },
  // A private copy need not survive a crash.
  fsync: { run: ({ scope }, fd) => void scope.descriptors.get(fd) },
  fdatasync: { run: ({ scope }, fd) => void scope.descriptors.get(fd) },
} satisfies Record<string, Operation>;

export type OperationName = keyof typeof OPERATIONS;

export type OperationResult = { value: unknown; error?: undefined } | { error: Error };

/** Runs an operation at once. It throws only to give up. */
export function perform(name: OperationName, invocation: Invocation, args: unknown[]): OperationResult {
  const { run, syscall, hasDestination }: Operation = OPERATIONS[name];
  invocation.scope.noteUse(invocation.form === 'sync');
  return invocation.scope.guarded(() => {
    try {
      return { value: run(invocation, ...args) };
    } catch (error) {
      if (!(error instanceof CallFailure)) throw error;
      if (syscall === undefined || error.code === 'ENOTDIR')
        abandon(`calls fs.${name}, which fails with ${error.code}`);
      const destination = hasDestination ? pathArgument(args[1]) : undefined;
      return { error: systemError(error, syscall, pathArgument(args[0]), destination) };
    }
  });
}
