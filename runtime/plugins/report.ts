import { writeSync } from 'node:fs';
import type { Plugin } from '../main/events.js';
import type { ActualCall } from '../main/program.js';
import type { TaskInfo } from '../manifest.js';
import { isHarmless, type Reason } from '../shared/reasons.js';

/** For `--report`: says at exit which calls ran on the main thread, where a worker might have made them faster. */
export class LossReport implements Plugin {
  readonly #tasks: readonly TaskInfo[];
  readonly #counts = new Map<TaskInfo, Map<string, number>>();

  constructor(tasks: readonly TaskInfo[]) {
    this.#tasks = tasks;
    process.on('exit', () => this.#print());
  }

  runsInPlace({ task }: Pick<ActualCall, 'task'>, reason: Reason): void {
    if (isHarmless(reason)) return;
    const counts = this.#counts.get(task) ?? new Map<string, number>();
    this.#counts.set(task, counts.set(reason.text, (counts.get(reason.text) ?? 0) + 1));
  }

  gaveUp(reason: Reason): void {
    for (const task of this.#tasks) this.runsInPlace({ task }, reason);
  }

  #print(): void {
    for (const [{ name, place }, counts] of this.#counts) {
      for (const [reason, count] of counts) {
        const calls = count === 1 ? '1 call' : `${count} calls`;
        writeSync(2, `superscalar: ${place}: ${calls} of ${name} ran on the main thread: it ${reason}.\n`);
      }
    }
  }
}
