import { disk, isWithin } from '../files/store/disk.js';

/** Set to the staging folder in the environment of each program that a task starts, and so of its descendants. */
export const MARKER = 'SUPERSCALAR_STAGING';
/** A marker with this name is a link, in processes that serve one call after another. It leads to the present one's folder. */
export const SERVING = 'serving';

// Taken before the guards, which keep tasks from signalling. `process.kill` would look it up again.
const kill = (process as unknown as { _kill(pid: number, signal: number): number })._kill.bind(process);

export function readProcessFile(pid: string, name: string): string {
  try {
    return disk.readFileSync(`/proc/${pid}/${name}`, 'utf8');
  } catch {
    return ''; // It has ended, or belongs to another user.
  }
}

function isMarked(pid: string, folder: string): boolean {
  const pair = readProcessFile(pid, 'environ')
    .split('\0')
    .find((one) => one.startsWith(`${MARKER}=`));
  const marker = pair?.slice(MARKER.length + 1) ?? '';
  try {
    return isWithin(marker.endsWith(`/${SERVING}`) ? disk.readlinkSync(marker) : marker, folder);
  } catch {
    return false; // It is idle.
  }
}

/** The live processes that were started for `folder` or a folder beneath it, and their descendants. */
export function findPrograms(folder: string): Set<number> {
  const pids = disk.readdirSync('/proc').filter((name) => /^\d+$/.test(name));
  const found = new Set(pids.filter((pid) => isMarked(pid, folder)).map(Number));
  if (found.size === 0) return found;
  const parents = pids.map((pid) => Number(/^PPid:\s*(\d+)/m.exec(readProcessFile(pid, 'status'))?.[1]));
  for (const parent of found) {
    pids.forEach((pid, i) => parents[i] === parent && found.add(Number(pid)));
  }
  return found;
}

/** Does nothing if the process has ended already. */
function signal(pid: number, name: 'SIGSTOP' | 'SIGKILL'): void {
  kill(pid, process.getBuiltinModule('node:os').constants.signals[name]);
}

/** Kills the external programs of a transaction, with their descendants. Any thread may call this. */
export function stopPrograms(folder: string): void {
  if (process.platform !== 'linux' || !disk.existsSync(folder)) return;
  // All are suspended before any is killed, so that none forks, or goes on to its next command, in between.
  const suspended = new Set<number>();
  for (let before = -1; before !== suspended.size;) {
    before = suspended.size;
    for (const pid of findPrograms(folder)) {
      signal(pid, 'SIGSTOP');
      suspended.add(pid);
    }
  }
  for (const pid of suspended) signal(pid, 'SIGKILL');
}
