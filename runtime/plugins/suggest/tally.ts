import { writeFileSync } from 'node:fs';
import type { Plugin } from '../../main/events.js';
import type { FinishedMembers, Members } from '../../main/frame.js';
import type { Pool } from '../../main/pool.js';
import type { ActualCall } from '../../main/program.js';
import type { TaskInfo } from '../../manifest.js';
import type { Reason } from '../../shared/reasons.js';
import type { Slots } from '../../shared/slots.js';

export interface TaskTally {
  readonly name: string;
  /** Of the calls whose results were used. */
  workerMs: number;
  /** By their texts: why calls ran in place, and how many. */
  readonly losses: Record<string, { readonly reason: Reason; calls: number }>;
}

export interface RunTally {
  readonly tasks: readonly TaskTally[];
  /** The mean number of calls or frames that were running or ready to, while any was. */
  readonly overlap: number;
}

/** Sums up a trial of `suggest`, which is timed. A line for each call would take longer than small calls do. */
export class Tally implements Plugin {
  readonly #tasks: Map<TaskInfo, TaskTally>;
  readonly #spans: [ready: number, end: number][] = [];
  #slots!: Slots;

  constructor(file: string, tasks: readonly TaskInfo[]) {
    this.#tasks = new Map(tasks.map((task) => [task, { name: task.name, workerMs: 0, losses: {} }]));
    process.on('exit', () => {
      const tally: RunTally = { tasks: [...this.#tasks.values()], overlap: this.#overlap() };
      writeFileSync(file, JSON.stringify(tally));
    });
  }

  poolStarted({ board }: Pool): void {
    this.#slots = board.slots;
  }

  retired(call: number, { task }: ActualCall): void {
    this.#tasks.get(task)!.workerMs += this.#slots.tookMs(call);
    this.#addSpan(call);
  }

  frameOpened(members: Members): void {
    if ('callMs' in members) this.#addSpan(members.call);
  }

  memberTaken({ task }: ActualCall, members: Members, hasRetired: boolean): void {
    if (hasRetired) this.#tasks.get(task)!.workerMs += (members as FinishedMembers).callMs;
  }

  runsInPlace({ task }: Pick<ActualCall, 'task'>, reason: Reason): void {
    (this.#tasks.get(task)!.losses[reason.text] ??= { reason, calls: 0 }).calls++;
  }

  gaveUp(reason: Reason): void {
    for (const task of this.#tasks.keys()) this.runsInPlace({ task }, reason);
  }

  #addSpan(call: number): void {
    this.#spans.push([this.#slots.readyAt(call), this.#slots.ended(call)]);
  }

  #overlap(): number {
    let [sum, covered, reached] = [0, 0, -Infinity];
    for (const [start, end] of this.#spans.sort(([a], [b]) => a - b)) {
      sum += end - start;
      covered += Math.max(0, end - Math.max(start, reached));
      reached = Math.max(reached, end);
    }
    return covered > 0 ? sum / covered : 0;
  }
}
