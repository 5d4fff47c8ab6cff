// Runs and deployments are made by the ordinary commands, each in a process of its own.
import { type ChildProcess, spawn, type SpawnOptions } from 'node:child_process';
import { builtFile } from '../../../compiler/build/own-package.js';

/** It has no terminal, so it asks nothing there, and outlives a Ctrl-C that ends the editor. */
export function startCommand(words: readonly string[], options: SpawnOptions): ChildProcess {
  return spawn(process.execPath, [builtFile('bin', 'superscalar.js'), ...words], {
    detached: true,
    ...options,
  });
}

/** To the command and all that it has started. */
export function signalGroup(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(-pid, signal);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
  }
}
