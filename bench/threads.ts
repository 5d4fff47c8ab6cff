import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

export const hasThreadTimes = existsSync('/proc/thread-self/schedstat');

/** Arguments of Node that add the processor time of each role to a built program's figures, where the system has it. */
export function withThreadTimes(workspace: string): string[] {
  if (!hasThreadTimes) return [];
  return ['--import', pathToFileURL(join(workspace, 'plain/bench/programs/thread-times.js')).href];
}
