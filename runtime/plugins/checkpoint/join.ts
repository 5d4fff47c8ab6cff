// All that a worker loads of checkpoints in a run without one.

import { setGate } from '../../effects/files/calls/patch.js';
import { bypassingView, isBypassing } from '../../effects/files/store/disk.js';
import { unguarded } from '../../effects/io/allow-list/wrap.js';
import { isInTask } from '../../effects/io/leftovers.js';
import type { Realm } from '../../values/realm.js';
import type { Board } from '../../shared/board.js';
import { CallState } from '../../shared/slots.js';
import type { Executor } from '../../worker/executor.js';
import type { OutsideReads } from './record.js';
import type * as WorkerSide from './worker.js';

export type CallRecords = Pick<WorkerSide.Recorder, 'replay' | 'record'>;

export async function openRecorder(board: Board, realm: Realm): Promise<WorkerSide.Recorder> {
  const checkpoint = board.setup.checkpoint!;
  const { Recorder } = (await import(checkpoint.module)) as typeof WorkerSide;
  return Recorder.create(board, checkpoint, {
    realm,
    unguarded,
    bypassingView,
    isBypassing,
    isInTask,
    setGate,
  });
}

/** An executor that replays what it can, and records what `inner` has run. `readsElsewhere` is for a call that ran in another process. */
export function withCheckpoint(
  inner: Executor,
  open: () => CallRecords | Promise<CallRecords>,
  readsElsewhere?: () => OutsideReads | undefined,
): Executor {
  let recorder: CallRecords;
  const record = (call: number, state: CallState): CallState => {
    if (state === CallState.Returned) recorder.record(call, readsElsewhere?.());
    return state;
  };
  return {
    async load() {
      // It must see the tasks' packages load.
      recorder = await open();
      await inner.load();
    },
    execute(call) {
      if (recorder.replay(call)) return CallState.Returned;
      const pending = inner.execute(call);
      return pending instanceof Promise
        ? pending.then((state) => record(call, state))
        : record(call, pending);
    },
  };
}
