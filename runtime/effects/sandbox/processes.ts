import { bypassingView, disk, isWithin } from '../files/store/disk.js';

/** Set to the staging folder in the environment of each program that a task starts, and so of its descendants. */
export const MARKER = 'SUPERSCALAR_STAGING';

// Taken before the guards, which keep tasks from signalling. `process.kill` would look it up again.
const kill = (process as unknown as { _kill(pid: number, signal: number): number })._kill.bind(process);

// It polls, because a pipe would close with the thread that opened it, which may be a worker that is terminated.
const JANITOR = `
trap '' HUP INT TERM
stop() {
  kill -STOP "$1"
  for child in $(cat /proc/"$1"/task/*/children); do stop "$child"; done
  kill -KILL "$1"
}
{
  while kill -0 "$1" && [ -d "$2" ]; do sleep 0.25; done
  [ -d "$2" ] || exit
  for file in $(grep -lsF "${MARKER}=$2/" /proc/[0-9]*/environ); do
    file=\${file%/environ}
    stop "\${file#/proc/}"
  done
  chmod -R u+rwx "$2"
  rm -rf "$2"
} &`;

/** Starts a detached shell that removes `root`, and stops its programs, once this process has died. */
export function startJanitor(root: string): void {
  // Loaded here, so that the main thread does not pay for it.
  const { spawnSync } = process.getBuiltinModule('node:child_process');
  const options = { cwd: '/', env: { PATH: '/usr/bin:/bin' }, stdio: 'ignore', detached: true } as const;
  bypassingView(() =>
    spawnSync('/bin/sh', ['-c', JANITOR, 'superscalar-janitor', String(process.pid), root], options),
  );
}

function readProcessFile(pid: string, name: string): string {
  try {
    return disk.readFileSync(`/proc/${pid}/${name}`, 'utf8');
  } catch {
    return ''; // It has ended, or belongs to another user.
  }
}

function isMarked(pid: string, folder: string): boolean {
  return readProcessFile(pid, 'environ')
    .split('\0')
    .some((pair) => pair.startsWith(`${MARKER}=`) && isWithin(pair.slice(MARKER.length + 1), folder));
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
