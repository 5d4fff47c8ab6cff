// Files that an edit writes beside the workflow, such as skeletons. Undo and redo put them back with the text.
import { invertedEffects } from '@codemirror/commands';
import { type Extension, StateEffect } from '@codemirror/state';
import { EditorView } from '@codemirror/view';
import type { FileChange } from '../../model/study-protocol.js';
import { listFilesAgain } from './files.js';
import { notifyOfError } from './notices.js';
import { request } from './server.js';
import { createStore } from './store.js';

/** Says that a step of the history goes with this change. */
export const fileChanged = StateEffect.define<FileChange>();

/** The last change that has been made. */
export const changedFile = createStore<FileChange | undefined>(undefined);

let queue = Promise.resolve();

export function reversed({ path, data, replaces }: FileChange): FileChange {
  return { path, data: replaces, replaces: data };
}

/** One at a time, since each expects what the one before has left. */
export function changeFile(change: FileChange): Promise<void> {
  const written = queue.then(async () => {
    await request('files.write', change);
    changedFile.set(change);
    await listFilesAgain();
  });
  queue = written.catch(() => {});
  return written;
}

const changesIn = (effects: readonly StateEffect<unknown>[]): FileChange[] =>
  effects.flatMap((effect) => (effect.is(fileChanged) ? effect.value : []));

export const fileHistory: Extension = [
  invertedEffects.of(({ effects }) => changesIn(effects).map((change) => fileChanged.of(reversed(change)))),
  EditorView.updateListener.of(({ transactions }) => {
    for (const step of transactions) {
      if (!step.isUserEvent('undo') && !step.isUserEvent('redo')) continue;
      for (const change of changesIn(step.effects)) changeFile(change).catch(notifyOfError);
    }
  }),
];
