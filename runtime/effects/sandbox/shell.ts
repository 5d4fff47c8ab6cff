// For the shells that start programs in Node's stead.
import type { Socket } from 'node:net';
import { bypassingView } from '../files/store/disk.js';
import type { Spawn } from './sandbox.js';

/** Text as one word of a POSIX shell, whatever it holds. */
export function quote(word: string): string {
  if (word.includes('\0')) throw new Error('a command holds the character NUL');
  return `'${word.replaceAll("'", String.raw`'\''`)}'`;
}

/** The child and its streams do not keep the thread alive. */
export const spawnUnheld: Spawn = ({ file, argv0, args, cwd, env }, streams) => {
  const { spawn } = process.getBuiltinModule('node:child_process');
  const stdio = streams.map((stream) => (typeof stream === 'string' ? stream : stream.fd));
  const child = bypassingView(() => spawn(file, args, { argv0, cwd, env, stdio }));
  child.on('error', () => {}).unref();
  for (const socket of (child.stdio ?? []) as (Socket | null)[]) socket?.on('error', () => {}).unref();
  return child;
};
