import type { Worker } from 'node:worker_threads';
import { Catalogue } from '../../checkpoint/store/catalogue.js';
import type { OutsideReads } from '../../checkpoint/record.js';
import type { ReplayFinding } from '../../checkpoint/replay.js';
import type { Setup } from '../../../shared/board.js';
import { clusterFile } from '../identity.js';
import { startThread } from '../../../shared/start.js';

export type CheckpointRequest =
  | { readonly kind: 'look up'; readonly call: number; readonly isInTurn: boolean }
  | { readonly kind: 'record'; readonly call: number; readonly reads: OutsideReads };

/** Keeps the checkpoint for remote calls. That takes the program's classes and much hashing, so it has a thread. */
export class CheckpointThread {
  /** Whether an earlier run has left anything to look up. */
  readonly hasRecords: boolean;
  readonly #thread: Worker;
  readonly #waiting: ((finding: ReplayFinding) => void)[] = [];

  constructor(setup: Setup) {
    this.hasRecords = new Catalogue(setup.checkpoint!.catalogue).count > 0;
    this.#thread = startThread(clusterFile('master/checkpoint-entry.js'), {
      workerData: setup,
    });
    this.#thread.on('message', (finding: ReplayFinding) => this.#waiting.shift()!(finding));
  }

  /** Requests are served in their order. */
  ask(request: CheckpointRequest): Promise<ReplayFinding> {
    this.#thread.postMessage(request);
    return new Promise((resolve) => this.#waiting.push(resolve));
  }
}
