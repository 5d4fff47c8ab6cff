import { writeSync } from 'node:fs';
import type { TaskInfo } from '../manifest.js';
import { RepeatFilter } from './repeat-filter.js';
import { callerOfTask, sitesAbove } from './stack.js';
import type { Reason } from '../shared/reasons.js';

/** What the user must and must not see when a call that went to a worker runs in place after all. */
export class Reruns {
  readonly #beforeExit: () => void;
  #filter: RepeatFilter | undefined;

  constructor(beforeExit: () => void) {
    this.#beforeExit = beforeExit;
  }

  /** While this holds, every call of a task must be noticed. */
  get filtersOutput(): boolean {
    return this.#filter !== undefined;
  }

  /** The worker has made `writes` writes to the standard streams. The task's first line has called `entry`. */
  begin(task: TaskInfo, writes: number, entry: Function): void {
    if (this.#filter?.isOver === false) this.#filter.extend(writes);
    else if (writes > 0) this.#filter = new RepeatFilter(writes, sitesAbove(task, entry));
  }

  warnIfLost({ name, place }: TaskInfo, reason: Reason, isForGood: boolean, entry: Function): void {
    if (reason.code !== 'lostWorker' && reason.code !== 'noHost') return;
    const call = `the call of ${name} (${place}) at ${callerOfTask(entry) ?? 'an unknown place'}`;
    if (reason.code === 'noHost') {
      writeSync(2, `superscalar: ${call} ${reason.text}\n`);
      this.#beforeExit();
      process.exit(2);
    }
    const sequel = isForGood ? 'It and all later calls run' : 'It runs again';
    writeSync(2, `superscalar: ${call} ${reason.text}. ${sequel} on the main thread.\n`);
  }

  noticeCall(task: TaskInfo, entry: Function): void {
    if (this.#filter?.isOver === false) this.#filter.noticeCall(sitesAbove(task, entry));
    if (this.#filter?.isOver) this.#filter = undefined;
  }
}
