import { writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Plugin } from '../main/events.js';
import type { FinishedMembers, Members } from '../main/frame.js';
import type { Pool } from '../main/pool.js';
import type { ActualCall } from '../main/program.js';
import type { TaskInfo } from '../manifest.js';
import { now } from '../shared/clock.js';
import { Field, type Slots } from '../shared/slots.js';
import type { Reason, ReasonCode } from '../shared/reasons.js';

/** A call's time on a worker. */
interface WorkerRun {
  readonly worker: number;
  /** When it joined the queue. A member of a frame has no such time of its own. */
  readonly ready?: number;
  readonly start: number;
  readonly end: number;
  /** The size of its frame, if other calls travelled with it. */
  readonly batch?: number;
}

/** Where one call ran. `reason` completes "The task ...". */
export type CallEvent =
  | ({ task: string; where: 'worker' } & WorkerRun)
  | {
      task: string;
      where: 'main';
      start: number;
      end: number;
      reason: string;
      code: ReasonCode;
      inherited?: true | undefined;
    };

/** Writes a line for each call to the file that `SUPERSCALAR_EVENTS` names. */
export class Journal implements Plugin {
  readonly hearsEveryCall = true;
  readonly #events: CallEvent[] = [];
  #slots!: Slots;

  constructor(name: string) {
    const file = resolve(name);
    process.on('exit', () =>
      writeFileSync(file, this.#events.map((event) => `${JSON.stringify(event)}\n`).join('')),
    );
  }

  poolStarted({ board }: Pool): void {
    this.#slots = board.slots;
  }

  retired(call: number, { task }: ActualCall): void {
    const slots = this.#slots;
    this.#ranOnWorker(task, {
      worker: slots.get(call, Field.Worker),
      ready: slots.readyAt(call),
      start: slots.started(call),
      end: slots.ended(call),
    });
  }

  memberTaken({ task }: ActualCall, members: Members, hasRetired: boolean): void {
    if (!hasRetired) return;
    const frame = members as FinishedMembers;
    const { worker, size } = frame;
    this.#ranOnWorker(task, { worker, start: frame.endOf(1), end: frame.endOf(0), batch: size });
  }

  runsInPlace({ task }: ActualCall, reason: Reason): void {
    this.#events.push({
      task: task.name,
      where: 'main',
      start: now(),
      end: now(),
      reason: reason.text,
      code: reason.code,
      inherited: reason.isInherited,
    });
  }

  #ranOnWorker({ name }: TaskInfo, run: WorkerRun): void {
    this.#events.push({ task: name, where: 'worker', ...run });
  }
}
