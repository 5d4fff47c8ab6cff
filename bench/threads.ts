import { existsSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

export const hasThreadTimes = existsSync('/proc/thread-self/schedstat');

/** Makes each thread that starts on the task module note its role, for `programs/thread-times.ts`. */
function noteRoles(built: string): void {
  const taskModule = built.replace(/js$/, 'superscalar-tasks.mjs');
  renameSync(taskModule, join(built, '../tasks.mjs'));
  const source = `
    import { readlinkSync } from 'node:fs';
    import * as tasks from './tasks.mjs';
    export * from './tasks.mjs';
    const noting = (role) => (...args) => {
      const channel = new BroadcastChannel('roles');
      channel.postMessage([readlinkSync('/proc/thread-self').split('/').at(-1), role]);
      channel.close();
      return tasks[role](...args);
    };
    export const scout = noting('scout'), worker = noting('worker');`;
  writeFileSync(taskModule, source);
}

/** Arguments of Node that add the processor time of each role to a built program's figures, where the system has it. */
export function withThreadTimes(workspace: string, built: string): string[] {
  if (!hasThreadTimes) return [];
  noteRoles(built);
  return ['--import', pathToFileURL(join(workspace, 'plain/bench/programs/thread-times.js')).href];
}
