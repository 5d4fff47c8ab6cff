// The user's resident processes. In a folder that only the user can enter, each has a socket `ID.sock` and a description
// `ID.json`. A link `PROGRAM-KIND` leads to the socket of the one that runs of that kind use.
import type { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf, disk } from '../../effects/files/store/disk.js';

/** A socket's path may have about 100 bytes. */
const LONGEST_FOLDER = 70;
const STOP_POLL_MS = 10;
const STOP_POLLS = 500;

export interface ResidentInfo {
  readonly socket: string;
  readonly link: string;
  readonly pid: number;
  /** Process numbers mean something only within this. */
  readonly namespace: string;
  readonly program: string;
  readonly cwd: string;
  readonly owner: number | undefined;
  readonly workers: number;
  readonly runs: number;
  readonly isBusy: boolean;
  readonly bytes: number;
  /** When its last run ended, and for how long it waits for another. */
  readonly usedAt: number;
  readonly idleMs: number;
}

export function linkTarget(path: string): string {
  try {
    return disk.readlinkSync(path);
  } catch {
    return '';
  }
}

export function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

export const ownNamespace = (): string => linkTarget('/proc/self/ns/pid');

export function registryPath(): string {
  const name = `superscalar-warm-${process.geteuid?.()}`;
  const folder = resolve(tmpdir(), name);
  return Buffer.byteLength(folder) > LONGEST_FOLDER ? join('/tmp', name) : folder;
}

/** Throws unless the folder is the user's alone. Whoever can reach a socket there can run code as the user. */
export function openRegistry(folder = registryPath()): string {
  try {
    disk.mkdirSync(folder, 0o700);
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
  }
  const stats = disk.lstatSync(folder);
  if (stats.isDirectory() && stats.uid === process.geteuid?.() && (stats.mode & 0o077) === 0) return folder;
  throw new Error(`${folder} is not a private folder of this user`);
}

const infoFileOf = (socket: string): string => socket.replace(/sock$/, 'json');

export function writeInfo(info: ResidentInfo): void {
  const file = infoFileOf(info.socket);
  disk.writeFileSync(`${file}.draft`, JSON.stringify(info), { mode: 0o600 });
  disk.renameSync(`${file}.draft`, file);
}

function readInfo(socket: string): ResidentInfo | undefined {
  try {
    return JSON.parse(disk.readFileSync(infoFileOf(socket), 'utf8')) as ResidentInfo;
  } catch {
    return undefined;
  }
}

/** The one to which the link leads. */
export function residentAt(link: string): ResidentInfo | undefined {
  return readInfo(join(dirname(link), linkTarget(link)));
}

/** Makes runs find this process, and no longer those that have served other kinds of run of its program. */
export function publish({ link, socket }: ResidentInfo): void {
  const [folder, [program]] = [dirname(link), basename(link).split('-')];
  for (const name of disk.readdirSync(folder))
    if (name.startsWith(`${program}-`)) disk.rmSync(join(folder, name), { force: true });
  disk.symlinkSync(basename(socket), `${socket}.link`);
  disk.renameSync(`${socket}.link`, link);
}

export function isPublished({ link, socket }: ResidentInfo): boolean {
  return linkTarget(link) === basename(socket);
}

/** No further run finds it, and it ends once it is idle. */
export function withdraw(info: ResidentInfo): void {
  if (isPublished(info)) disk.rmSync(info.link, { force: true });
}

export function removeEntry(info: ResidentInfo): void {
  withdraw(info);
  for (const file of [info.socket, infoFileOf(info.socket)]) disk.rmSync(file, { force: true });
}

/** The module is loaded here, so that a cold run does not pay for it. */
export function connectTo(path: string): Socket {
  return process.getBuiltinModule('node:net').connect(path);
}

/** Whether a process holds the socket, even one that is stuck. */
function isAlive({ socket }: ResidentInfo): Promise<boolean> {
  return new Promise((resolve) => {
    const probe = connectTo(socket);
    probe.on('connect', () => (probe.destroy(), resolve(true)));
    probe.on('error', (error) => resolve(codeOf(error) === 'EAGAIN'));
  });
}

/** Removes what dead ones have left. The one that was used last comes first. */
export async function listResidents(folder = registryPath()): Promise<ResidentInfo[]> {
  if (!disk.existsSync(folder)) return [];
  openRegistry(folder);
  const living: ResidentInfo[] = [];
  for (const name of disk.readdirSync(folder)) {
    const info = name.endsWith('.json') ? readInfo(join(folder, name)) : undefined;
    if (info && (await isAlive(info))) living.push(info);
    else if (info) removeEntry(info);
  }
  return living.sort((a, b) => b.usedAt - a.usedAt);
}

/** A run that is using it goes on cold. One in another container ends by itself, once it is idle. */
export async function stopResident(info: ResidentInfo): Promise<void> {
  withdraw(info);
  if (info.namespace === ownNamespace() && (await isAlive(info))) {
    try {
      process.kill(info.pid, 'SIGKILL');
    } catch {
      // It has just ended.
    }
    for (let polls = 0; polls < STOP_POLLS && (await isAlive(info)); polls++) await sleep(STOP_POLL_MS);
  }
  removeEntry(info);
}
