import { basename, dirname } from 'node:path';
import { getSystemErrorName } from 'node:util';
import { disk, lstatIfPresent } from './disk.js';

const ROOT_NAME = /^superscalar-(\d+)-[\da-z]+$/;
/** The numbers of processes in another container mean nothing here, so their roots go by age. */
const FOREIGN_ROOT_MS = 7 * 24 * 3_600_000;
const wallClock = Date.now;
// Taken before the guards, which keep tasks from signalling. `process.kill` would look it up again.
const kill = (process as unknown as { _kill(pid: number, signal: number): number })._kill.bind(process);

function linkAt(path: string): string | undefined {
  return lstatIfPresent(path)?.isSymbolicLink() ? disk.readlinkSync(path) : undefined;
}

function isDead(pid: number): boolean {
  const status = kill(pid, 0);
  return status < 0 && getSystemErrorName(status) === 'ESRCH';
}

/** Marks a new root as ours, and finds those beside it whose janitors were killed with their processes. */
export function findStaleRoots(root: string): string[] {
  if (!ROOT_NAME.test(basename(root))) return [];
  const namespace = linkAt('/proc/self/ns/pid');
  if (namespace) disk.symlinkSync(namespace, `${root}/namespace`);
  return disk.readdirSync(dirname(root)).flatMap((name) => {
    const [other, pid] = [`${dirname(root)}/${name}`, Number(ROOT_NAME.exec(name)?.[1])];
    const stats = pid > 0 && pid !== process.pid ? lstatIfPresent(other) : undefined;
    if (!stats?.isDirectory() || stats.uid !== process.geteuid?.() || (stats.mode & 0o077) !== 0) return [];
    const isForeign = (linkAt(`${other}/namespace`) ?? namespace) !== namespace;
    return (isForeign ? wallClock() - stats.mtimeMs > FOREIGN_ROOT_MS : isDead(pid)) ? other : [];
  });
}
