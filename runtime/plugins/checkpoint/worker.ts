// A worker's side of a checkpoint.

import type { Board } from '../../shared/board.js';
import { awaitTurn } from './calls/turns.js';
import { Records, type OutsideReads } from './record.js';
import { Replays, type ReplayFinding } from './replay.js';
import type { CheckpointSetup } from './shared.js';
import { WorkerState, type RecorderHost } from './worker-state.js';

export class Recorder {
  readonly #shared: WorkerState;
  readonly #replays: Replays;
  readonly #records: Records;

  /** It must be made before the tasks' packages load. */
  static async create(board: Board, setup: CheckpointSetup, host: RecorderHost): Promise<Recorder> {
    return new Recorder(await WorkerState.create(board, setup, host));
  }

  private constructor(shared: WorkerState) {
    this.#shared = shared;
    this.#replays = new Replays(shared);
    this.#records = new Records(shared);
  }

  /** Gives true if the call's slot now holds what an earlier run has recorded. */
  replay(call: number): boolean {
    let found = this.lookUp(call, false);
    if (found === 'other files' && awaitTurn(this.#shared.board, this.#shared.ledger, call))
      found = this.lookUp(call, true);
    if (found !== 'replayed') this.#records.watch(call);
    return found === 'replayed';
  }

  lookUp(call: number, isInTurn: boolean): ReplayFinding {
    return this.#replays.lookUp(call, isInTurn);
  }

  record(call: number, reads?: OutsideReads): void {
    this.#records.record(call, reads);
  }
}
