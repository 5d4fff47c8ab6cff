import { syncBuiltinESMExports } from 'node:module';
import os from 'node:os';
import process from 'node:process';
import { isDeepStrictEqual } from 'node:util';
import { abandon } from '../../../effects/io/abandon.js';
import { isInTask } from '../../../effects/io/leftovers.js';
import { MACHINE_FACTS, NODE_FACTS, type Machine } from '../../../machine.js';
import { callersOf } from '../code/callers.js';
import { OWN_CODE } from '../code/paths.js';

function isTaskCalling(callee: () => unknown): boolean {
  const isOurs = (file: string): boolean => file.startsWith('node:') || file.startsWith(OWN_CODE);
  // Two frames may be those of the guard round `process`.
  return isInTask() && !callersOf(callee, 3).every(isOurs);
}

/** A task must not learn where it runs, or its result would depend on that. */
export function showMachine(master: Machine): void {
  for (const name of MACHINE_FACTS) {
    const answer = (options?: { encoding?: string }): unknown =>
      name in master.os && options?.encoding !== 'buffer'
        ? structuredClone(master.os[name])
        : abandon(`calls os.${name}`);
    // As in Node, some of them stand for their answer in a text.
    if (Symbol.toPrimitive in os[name]) Reflect.set(answer, Symbol.toPrimitive, () => answer());
    Reflect.set(os, name, answer);
  }
  // Code chooses features and programs by these, so the master's would mislead it.
  for (const name of NODE_FACTS) {
    const own = process[name];
    if (isDeepStrictEqual(structuredClone(own), master.process[name])) continue;
    const get = (): unknown =>
      isTaskCalling(get) ? abandon(`reads process.${name}, which differs on its worker`) : own;
    Object.defineProperty(process, name, { get });
  }
  syncBuiltinESMExports();
}
