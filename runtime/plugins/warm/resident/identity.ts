// A task must not learn that it runs in an older process than its program's.
import { ChildProcess } from 'node:child_process';
import { syncBuiltinESMExports } from 'node:module';
import process from 'node:process';
import { isBypassing } from '../../../effects/files/store/disk.js';
import { abandon } from '../../../effects/io/abandon.js';
import { precede } from '../../../effects/io/allow-list/wrap.js';
import { isInTask } from '../../../effects/io/leftovers.js';
import { NEEDS_OWN_PROCESS, type WarmRun } from '../messages.js';

type Identity = Pick<WarmRun, 'pid' | 'ppid' | 'startMs'>;

let shown: Identity = { pid: process.pid, ppid: process.ppid, startMs: performance.timeOrigin };
/** What this thread's clock read when the program started. */
let startsAtMs = 0;

const ownNow = performance.now.bind(performance);
const wallClock = Date.now;

export function showIdentity({ pid, ppid, startMs }: Identity): void {
  shown = { pid, ppid, startMs };
  startsAtMs = ownNow() - (wallClock() - startMs);
  syncBuiltinESMExports();
}

/** It must come after the guards, and before the built-ins are first described. */
export function hideOwnProcess(): void {
  const clock = Object.getPrototypeOf(performance) as object;
  const now = (): number => ownNow() - startsAtMs;
  for (const name of ['pid', 'ppid'] as const)
    Object.defineProperty(process, name, { get: () => shown[name] });
  Object.defineProperty(clock, 'timeOrigin', { get: () => shown.startMs });
  Reflect.set(clock, 'now', now);
  process.uptime = () => now() / 1000;

  const refuse = (): unknown => isBypassing() || !isInTask() || abandon(NEEDS_OWN_PROCESS);
  for (const name of ['cpuUsage', 'threadCpuUsage', 'resourceUsage', 'memoryUsage'])
    if (name in process) precede(process, name, refuse);
  precede(ChildProcess.prototype, 'spawn', refuse);
  for (const name of ['spawnSync', 'execSync', 'execFileSync'])
    precede(process.getBuiltinModule('node:child_process'), name, refuse);
  syncBuiltinESMExports();
}
