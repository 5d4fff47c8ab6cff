import { writeFileSync, writeSync } from 'node:fs';
import { resolve } from 'node:path';
import type { TaskInfo } from '../manifest.js';
import type { Screen } from '../plugins/monitor/progress/screen.js';
import type { Session } from '../plugins/monitor/session.js';
import { NO_HOST, now } from '../shared/board.js';

/** A call's time on a worker. */
export interface WorkerRun {
  readonly worker: number;
  /** When it joined the queue. A member of a batch has no such time of its own. */
  readonly ready?: number;
  readonly start: number;
  readonly end: number;
  /** The number of calls that travelled with it, if any did. */
  readonly batch?: number;
}

/** Where one call ran. `reason` completes "The task ...". */
export type CallEvent =
  | ({ task: string; where: 'worker' } & WorkerRun)
  | { task: string; where: 'main'; start: number; end: number; reason: string };

/** Keeps the event stream and the report of fallbacks, for those who asked for them. */
export class Journal {
  readonly session: Session | undefined;
  /** Set if a progress line is shown. */
  readonly screen: Screen | undefined;
  /** Whether anyone wants to hear of the calls that ran on workers. */
  readonly countsCalls: boolean;
  readonly #events: CallEvent[] | undefined;
  readonly #fallbacks: Map<TaskInfo, Map<string, number>> | undefined;

  constructor(eventFile: string | undefined, report: boolean, session?: Session, screen?: Screen) {
    this.screen = screen;
    this.session = session;
    this.countsCalls = Boolean(eventFile) || screen !== undefined;
    if (eventFile) {
      const file = resolve(eventFile);
      const events: CallEvent[] = (this.#events = []);
      process.on('exit', () =>
        writeFileSync(file, events.map((event) => `${JSON.stringify(event)}\n`).join('')),
      );
    }
    if (report) {
      this.#fallbacks = new Map();
      process.on('exit', () => this.#report());
    }
  }

  get wantsEveryCall(): boolean {
    return this.#events !== undefined || this.session !== undefined;
  }

  ranOnWorker(task: TaskInfo, run: WorkerRun): void {
    if (this.screen) this.screen.done[0]++;
    this.#events?.push({ task: task.name, where: 'worker', ...run });
  }

  /** For a call that a worker would not have made faster. */
  ranInPlace(task: TaskInfo, reason: string): void {
    if (this.screen) this.screen.done[0]++;
    this.session?.recorder.explain(reason);
    this.#events?.push({ task: task.name, where: 'main', start: now(), end: now(), reason });
  }

  fellBack(task: TaskInfo, reason: string): void {
    this.ranInPlace(task, reason);
    if (this.#fallbacks === undefined || reason.startsWith(NO_HOST)) return;
    const counts = this.#fallbacks.get(task) ?? new Map<string, number>();
    this.#fallbacks.set(task, counts.set(reason, (counts.get(reason) ?? 0) + 1));
  }

  #report(): void {
    for (const [{ name, place }, counts] of this.#fallbacks!) {
      for (const [reason, count] of counts) {
        const calls = count === 1 ? '1 call' : `${count} calls`;
        writeSync(2, `superscalar: ${place}: ${calls} of ${name} ran on the main thread: it ${reason}.\n`);
      }
    }
  }
}
