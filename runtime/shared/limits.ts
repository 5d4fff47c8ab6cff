// Threads take from the process's limits, and a program that fits them sequentially must still fit.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { totalmem } from 'node:os';
import { posix } from 'node:path';
import { switchOf } from '../node-flags.js';

const GB = 2 ** 30;
/** Address space for the shared memory, and for each thread's code, heap and allocator. */
const SHARED_BYTES = 2.25 * GB;
const THREAD_BYTES = 1 * GB;
const THREAD_DESCRIPTORS = 5;
/** Nothing says how many descriptors or processes the program will want, so we take a small part. */
const SHARE = 1 / 8;
/** Programs that fill their descriptors are written for this usual limit, of which we take less still. */
const USUAL_DESCRIPTORS = 1024;
const SHARE_OF_USUAL = 1 / 48;
/** The scout and the coordinator. */
const OTHER_THREADS = 2;

export interface Room {
  readonly workers: number;
  /** What allows no more. It completes "The task ...". */
  readonly reason?: string;
}

/** Empty where the system has no such file. */
function read(file: string): string {
  try {
    return readFileSync(file, 'latin1');
  } catch {
    return '';
  }
}

function numberAfter(label: string, text: string): number | undefined {
  const digits = new RegExp(`^${label}\\s+(\\d+)`, 'm').exec(text)?.[1];
  return digits === undefined ? undefined : Number(digits);
}

/** The program keeps the address space for all the memory that it could fill. */
function threadsInMemory(limit: number | undefined, usage: string): number {
  if (limit === undefined) return Infinity;
  const used = 1024 * (numberAfter(usage, read('/proc/self/status')) ?? 0);
  const fillable = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  return (limit - used - fillable - SHARED_BYTES) / THREAD_BYTES;
}

/** The limit counts the threads of all the user's processes. */
function threadsOfUser(limit: number | undefined, wanted: number): number {
  if (limit === undefined) return Infinity;
  const onMachine = Number(/\/(\d+)/.exec(read('/proc/loadavg'))?.[1] ?? limit);
  if (SHARE * (limit - onMachine) >= wanted) return wanted;
  const counts = readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .map((pid) => statSync(`/proc/${pid}/task`, { throwIfNoEntry: false }))
    .map((tasks) => (tasks && tasks.uid === process.getuid?.() ? tasks.nlink - 2 : 0));
  return SHARE * counts.reduce((free, count) => free - count, limit);
}

/** Containers and systemd limit them by control group, at any level above the process. */
function threadsInGroup(): number {
  const groups = read('/proc/self/cgroup');
  const legacy = /^\d+:pids:(\/.*)/m.exec(groups)?.[1];
  const root = legacy ? '/sys/fs/cgroup/pids' : '/sys/fs/cgroup';
  let free = Infinity;
  for (let group = legacy ?? /^0::(\/.*)/m.exec(groups)?.[1]; group !== undefined;) {
    const limit = Number.parseInt(read(`${root}${group}/pids.max`));
    if (limit >= 0) free = Math.min(free, limit - Number(read(`${root}${group}/pids.current`)));
    group = group === '/' ? undefined : posix.dirname(group);
  }
  return SHARE * free;
}

/** How many of the `wanted` workers this process can spare the room for. Below 0, not even the scout fits. */
export function roomForWorkers(wanted: number): Room {
  // Workers reach files in other ways than the program does, so Node would allow them other things.
  if (process.permission) return { workers: -1, reason: "runs under Node's permission model" };
  if (switchOf('frozen-intrinsics')) return { workers: -1, reason: 'runs with --frozen-intrinsics' };
  const limits = read('/proc/self/limits');
  const descriptors = numberAfter('Max open files', limits) ?? Infinity;
  const threads = {
    'address space (ulimit -v)': threadsInMemory(numberAfter('Max address space', limits), 'VmSize:'),
    'data (ulimit -d)': threadsInMemory(numberAfter('Max data size', limits), 'VmData:'),
    'open files (ulimit -n)':
      Math.max(SHARE_OF_USUAL * descriptors, SHARE * (descriptors - USUAL_DESCRIPTORS)) / THREAD_DESCRIPTORS,
    'processes (ulimit -u)': threadsOfUser(numberAfter('Max processes', limits), wanted + OTHER_THREADS),
    'processes (pids.max)': threadsInGroup(),
  };
  const [name, most] = Object.entries(threads).reduce((least, next) => (next[1] < least[1] ? next : least));
  const workers = Math.floor(most) - OTHER_THREADS;
  if (workers >= wanted) return { workers: wanted };
  return { workers, reason: `has no room for a worker under the limit on ${name}` };
}
