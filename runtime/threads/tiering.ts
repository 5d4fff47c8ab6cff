import { setFlagsFromString } from 'node:v8';

/** Eight times the default. A hot loop gets through it in a few milliseconds. */
const INTERRUPT_BUDGET = 8 * 66 * 1024;

/**
 * Node 20 optimises a function after a few hundred calls, which pays only if an idle core does the compiling. With
 * every core busy, each thread's copy of the runtime costs more to optimise than thousands of calls gain by it.
 * Later versions wait longer by themselves, and lack the flag. It holds for the whole process, and makes threads
 * start more slowly, so it is set once they have.
 */
export function optimiseLater(): void {
  if (process.versions.v8.startsWith('11.3.')) setFlagsFromString(`--interrupt-budget=${INTERRUPT_BUDGET}`);
}
