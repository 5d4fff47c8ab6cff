import childProcess from 'node:child_process';
import { abandon } from '../../io/abandon.js';
import { isBypassing } from '../store/disk.js';

export function patchChildProcesses(): void {
  for (const name of [
    'spawn',
    'spawnSync',
    'exec',
    'execSync',
    'execFile',
    'execFileSync',
    'fork',
  ] as const) {
    const original = childProcess[name];
    Reflect.set(childProcess, name, (...args: unknown[]): unknown =>
      isBypassing() ? Reflect.apply(original, childProcess, args) : abandon('starts an external program'),
    );
  }
}
