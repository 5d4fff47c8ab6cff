// The text, which is the only state of the workflow that the page has, and its history.
import { history, isolateHistory, redo, redoDepth, undo, undoDepth } from '@codemirror/commands';
import { Compartment, type Extension } from '@codemirror/state';
import { EditorView } from '@codemirror/view';
import { changedCharacters } from '../../model/changes.js';
import type { OpenedFile } from '../../model/protocol.js';
import type { FileChange } from '../../model/study-protocol.js';
import { fileChanged, fileHistory } from './side-files.js';
import { createStore } from './store.js';

export const opened = createStore<Omit<OpenedFile, 'text'>>({ name: '', folder: '', language: 'gel' });
export const documentText = createStore('');
export const canUndo = createStore(false);
export const canRedo = createStore(false);

const paneExtensions = new Compartment();
const historyExtension = new Compartment();

/** It holds the text and the history, whether or not its pane is shown. */
export const textView = new EditorView({
  extensions: [
    historyExtension.of([]),
    fileHistory,
    paneExtensions.of([]),
    EditorView.updateListener.of(({ state, docChanged }) => {
      if (docChanged) documentText.set(state.doc.toString());
      canUndo.set(undoDepth(state) > 0);
      canRedo.set(redoDepth(state) > 0);
    }),
  ],
});

export function openDocument({ text, ...file }: OpenedFile, extensions: Extension): void {
  opened.set(file);
  textView.dispatch({ changes: { from: 0, insert: text } });
  textView.dispatch({
    effects: [
      historyExtension.reconfigure(history({ minDepth: 1000 })),
      paneExtensions.reconfigure(extensions),
    ],
  });
}

/** One step of the history, which touches only what differs. `written` is a file that was changed for its sake. */
export function replaceText(text: string, written?: FileChange): void {
  const changes = changedCharacters(documentText.get(), text);
  const effects = written && fileChanged.of(written);
  if (changes.length > 0 || effects)
    textView.dispatch({ changes, effects, annotations: isolateHistory.of('full') });
}

export const undoEdit = (): void => void undo(textView);
export const redoEdit = (): void => void redo(textView);
