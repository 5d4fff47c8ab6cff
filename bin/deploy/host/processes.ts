import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { hostname } from 'node:os';
import path from 'node:path';
import { FILES, type WorkerRecord } from './protocol.js';
import { progressByPulse, type WorkerRunner } from './runner.js';

/** Tells a live process from any other that has had its number. */
export function birthOf(pid: number): string | undefined {
  if (process.platform !== 'linux') {
    const env = { ...process.env, LC_ALL: 'C', TZ: 'UTC' };
    const { stdout } = spawnSync('ps', ['-o', 'state=,lstart=', '-p', String(pid)], {
      encoding: 'utf8',
      env,
    });
    return /^[^Z\s]\S*\s+(.*\S)/.exec(stdout.trim())?.[1];
  }
  try {
    const text = fs.readFileSync(`/proc/${pid}/stat`, 'latin1');
    const fields = text.slice(text.lastIndexOf(')') + 2).split(' ');
    const boot = fs.readFileSync('/proc/sys/kernel/random/boot_id', 'latin1').trim();
    return fields[0] === 'Z' ? undefined : `${boot} ${fields[19]}`;
  } catch {
    return undefined;
  }
}

function isAliveHere({ process: started }: WorkerRecord): boolean {
  return started?.birth !== undefined && birthOf(started.pid) === started.birth;
}

export const processes: WorkerRunner = {
  rehearse() {},

  async start(_, { folder, launcher }) {
    const log = fs.openSync(path.join(folder, FILES.log), 'a');
    const child = spawn(process.execPath, [launcher, folder], {
      cwd: folder,
      detached: true,
      stdio: ['ignore', log, log],
    });
    fs.closeSync(log);
    await once(child, 'spawn');
    child.unref();
    return { process: { machine: hostname(), pid: child.pid!, birth: birthOf(child.pid!) } };
  },

  progress(record, pulse) {
    if (isAliveHere(record)) return { phase: 'running' };
    // One name may lead to several machines with the same disk.
    return record.process?.machine === hostname() || !pulse ? { phase: 'over' } : progressByPulse(pulse);
  },

  kill(record) {
    // The group holds any program that a task has started.
    if (isAliveHere(record)) process.kill(-record.process!.pid, 'SIGKILL');
  },
};
