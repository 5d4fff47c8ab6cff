// Keeps the page's text and the file equal. Changes on both sides are merged, and a conflict is the user's to settle.
import { Failure } from '../../../../compiler/diagnostics/failure.js';
import { type EditConflict, joinMerged, mergeEdits } from '../../model/changes.js';
import { documentText, opened, replaceText, undoEdit } from './document.js';
import { notify } from './notices.js';
import { isConnected, onServerEvent, request } from './server.js';
import { createStore } from './store.js';

export type SaveState =
  | { readonly kind: 'saved' | 'saving' | 'absent' }
  | { readonly kind: 'failed'; readonly failure: Failure }
  | { readonly kind: 'conflict'; readonly theirs: string; readonly conflicts: readonly EditConflict[] };

const PAUSE_MS = 300;

export const saveState = createStore<SaveState>({ kind: 'saved' });
/** What the file held when the page last knew. It changes with each save, and with each change from elsewhere. */
export const savedText = createStore('');

let queue = Promise.resolve();
let timer: number | undefined;

/** Gives false if there is a conflict. */
function takeIn(theirs: string): boolean {
  const pieces = mergeEdits(savedText.get(), documentText.get(), theirs);
  const conflicts = pieces.filter((piece) => typeof piece !== 'string');
  if (conflicts.length > 0) {
    saveState.set({ kind: 'conflict', theirs, conflicts });
    return false;
  }
  savedText.set(theirs);
  const merged = joinMerged(pieces, () => '');
  if (merged === documentText.get()) return true;
  replaceText(merged);
  const undo = (): unknown => documentText.get() === merged && undoEdit();
  notify({
    message: `${opened.get().name} was changed in another editor.`,
    action: { label: 'Undo', run: undo },
  });
  return true;
}

async function exchange(isRestoring: boolean): Promise<void> {
  try {
    for (;;) {
      const [base, text] = [savedText.get(), documentText.get()];
      const file = await request('document.sync', { base: isRestoring ? '' : base, text });
      if (file.text === text) savedText.set(text);
      else if (!takeIn(file.text)) return;
      if (savedText.get() === documentText.get())
        return saveState.set({ kind: file.exists ? 'saved' : 'absent' });
      isRestoring = false;
    }
  } catch (error) {
    saveState.set({ kind: 'failed', failure: error as Failure });
  }
}

function synchronise(isRestoring = false): Promise<void> {
  clearTimeout(timer);
  return (queue = queue.then(() => exchange(isRestoring)));
}

/** Resolves once the file holds the page's text, and rejects with a `Failure` if it cannot. */
export async function saveNow(): Promise<void> {
  await synchronise(saveState.get().kind === 'absent');
  const state = saveState.get();
  if (state.kind === 'failed') throw state.failure;
  if (state.kind === 'conflict')
    throw new Failure('The file was changed in another editor too.', 'Choose which lines to keep.');
}

/** The lines that are not chosen stay one step back in the history. */
export function settleConflicts(choose: (conflict: EditConflict) => string): void {
  const state = saveState.get();
  if (state.kind !== 'conflict') return;
  const pieces = mergeEdits(savedText.get(), documentText.get(), state.theirs);
  const chosen = joinMerged(pieces, choose);
  const withTheirs = joinMerged(pieces, ({ theirs }) => theirs);
  savedText.set(state.theirs);
  replaceText(withTheirs);
  replaceText(chosen);
  void synchronise();
}

export function startSaving(): void {
  savedText.set(documentText.get());
  documentText.subscribe(() => {
    if (['saved', 'absent'].includes(saveState.get().kind)) saveState.set({ kind: 'saving' });
    clearTimeout(timer);
    timer = window.setTimeout(() => void synchronise(), PAUSE_MS);
  });
  onServerEvent('document.changed', () => void synchronise());
  isConnected.subscribe(() => void synchronise());
  addEventListener('beforeunload', (event) => {
    // A field gives up its text when it is left.
    (document.activeElement as HTMLElement | null)?.blur();
    if (savedText.get() === documentText.get()) return;
    void synchronise();
    event.preventDefault();
  });
  void synchronise();
}
