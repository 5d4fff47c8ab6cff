// Node has no `flock`. Each process writes a file that names it, and then looks for the files of others.

import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { codeOf } from '../../../effects/files/store/disk.js';
import { countOwnThread } from '../../../shared/start.js';

const NAME = /^lock-[\da-f-]{36}$/;
export const BEAT_MS = 1000;
/** A holder whose process cannot be seen from here counts as dead after so long without a beat. */
const SILENCE_MS = 15_000;
/** Two that start together see each other, and both step back. */
const TRIES = 4;
const LONGEST_BACK_OFF_MS = 40;

// A thread of its own, since the main thread may be blocked for hours.
const HEARTBEAT = `
  const { utimes } = require('node:fs');
  const files = require('node:worker_threads').workerData;
  setInterval(() => files.forEach((file) => utimes(file, new Date(), new Date(), () => {})), ${BEAT_MS});`;

export interface LockHolder {
  readonly host: string;
  /** Processes with the same value can see each other's numbers. */
  readonly space: string;
  readonly pid: number;
  /** Tells it from a later process with the same number. */
  readonly started: string | undefined;
}

function orNothing<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** Undefined without `/proc`. */
function statusOf(pid: number): { state: string; parent: number; started: string } | undefined {
  const text = orNothing(() => fs.readFileSync(`/proc/${pid}/stat`, 'latin1'));
  const fields = text?.slice(text.lastIndexOf(')') + 2).split(' ');
  return fields && { state: fields[0], parent: Number(fields[1]), started: fields[19] };
}

function thisProcess(): LockHolder {
  const boot = orNothing(() => fs.readFileSync('/proc/sys/kernel/random/boot_id', 'latin1').trim());
  const space = boot ? `${boot} ${orNothing(() => fs.readlinkSync('/proc/self/ns/pid'))}` : hostname();
  return { host: hostname(), space, pid: process.pid, started: statusOf(process.pid)?.started };
}

function isVisible({ space }: LockHolder): boolean {
  return space === thisProcess().space;
}

function isAlive(holder: LockHolder, file: string): boolean {
  if (!isVisible(holder)) return Date.now() - (orNothing(() => fs.statSync(file).mtimeMs) ?? 0) < SILENCE_MS;
  const status = statusOf(holder.pid);
  if (status) return status.started === holder.started && status.state !== 'Z';
  try {
    return process.kill(holder.pid, 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}

export function describeRival(holder: LockHolder): string {
  const delay = isVisible(holder) ? '' : `, or was in the last ${SILENCE_MS / 1000} seconds`;
  return `process ${holder.pid} on ${holder.host}${delay}`;
}

/** Whether the holder is this process, or one that started it. */
export function isOwnLineage(holder: LockHolder): boolean {
  const lineage = new Set([process.pid, process.ppid]);
  for (const pid of lineage) lineage.add(statusOf(pid)?.parent ?? pid);
  return isVisible(holder) && lineage.has(holder.pid);
}

/** Removes the files of dead holders on its way. */
function findRival(folder: string, own: string): LockHolder | undefined {
  for (const name of fs.readdirSync(folder)) {
    const file = join(folder, name);
    if (!NAME.test(name) || file === own) continue;
    // One that has yet to write its file will see ours afterwards.
    const holder = orNothing(() => JSON.parse(fs.readFileSync(file, 'utf8')) as LockHolder);
    if (holder && isAlive(holder, file)) return holder;
    const age = Date.now() - (orNothing(() => fs.statSync(file).mtimeMs) ?? 0);
    if (holder || age > SILENCE_MS) fs.rmSync(file, { force: true });
  }
  return undefined;
}

/** Gives the function that releases the lock, or the process that holds it. The heartbeat also touches `others`. */
export function takeLock(folder: string, others: readonly string[] = []): (() => void) | LockHolder {
  const file = join(folder, `lock-${randomUUID()}`);
  const release = (): void => fs.rmSync(file, { force: true });
  for (let tries = 1; ; tries++) {
    fs.writeFileSync(file, JSON.stringify(thisProcess()), { mode: 0o600 });
    const rival = findRival(folder, file);
    if (rival === undefined) break;
    release();
    if (tries === TRIES) return rival;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, Math.random() * LONGEST_BACK_OFF_MS);
  }
  const options = {
    eval: true,
    workerData: [file, ...others],
    execArgv: [],
    env: {},
    stdout: true,
    stderr: true,
  };
  countOwnThread();
  new Worker(HEARTBEAT, options).on('error', () => {}).unref();
  return release;
}
