// All that a worker loads of checkpoints in a run without one.

import { setGate } from '../../effects/files/calls/patch.js';
import { bypassingView, isBypassing } from '../../effects/files/store/disk.js';
import { isInTask } from '../../effects/io/leftovers.js';
import type { Realm } from '../../values/realm.js';
import type { Board } from '../../shared/board.js';
import type * as WorkerSide from './worker.js';

export type Recorder = Pick<WorkerSide.Recorder, 'replay' | 'record'>;

export async function openRecorder(board: Board, realm: Realm): Promise<WorkerSide.Recorder> {
  const checkpoint = board.setup.checkpoint!;
  const { Recorder } = (await import(checkpoint.module)) as typeof WorkerSide;
  return Recorder.create(board, checkpoint, { realm, bypassingView, isBypassing, isInTask, setGate });
}

/** A remote worker has no checkpoint of its own, and may bring a `witness` for the master's. */
export async function joinCheckpoint(
  board: Board,
  realm: Realm & { readonly witness?: Recorder | undefined },
): Promise<Recorder | undefined> {
  return board.setup.checkpoint ? openRecorder(board, realm) : realm.witness;
}
