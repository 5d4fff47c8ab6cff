// All that a worker loads of checkpoints in a run without one.

import { bypassingView } from '../files/store/disk.js';
import { isInTask } from '../io/leftovers.js';
import type { Realm } from '../memory/realm.js';
import type { Board } from '../threads/board.js';
import type * as WorkerSide from './worker.js';

export type Recorder = WorkerSide.Recorder;

export async function joinCheckpoint(board: Board, realm: Realm): Promise<Recorder | undefined> {
  const { checkpoint } = board.setup;
  if (checkpoint === undefined) return undefined;
  const { Recorder } = (await import(checkpoint.module)) as typeof WorkerSide;
  return Recorder.create(board, checkpoint, { realm, bypassingView, isInTask });
}
