// The compiler's word on the text, asked for as it changes.
import type { CheckedProblem } from '../../model/protocol.js';
import { documentText } from './document.js';
import { drawing, nodesAt } from './drawing.js';
import { request } from './server.js';
import { changedFile } from './side-files.js';
import { createStore } from './store.js';

const PAUSE_MS = 120;

/** The spans are those of `text`, which may be a moment older than the document. */
export const checked = createStore<{ readonly text: string; readonly problems: readonly CheckedProblem[] }>({
  text: '',
  problems: [],
});

/** By the ids of the nodes. */
export const nodeProblems = createStore<ReadonlyMap<string, readonly CheckedProblem[]>>(new Map());

function placeProblems(): void {
  const [{ text, problems }, drawn] = [checked.get(), drawing.get()];
  if (text !== drawn.text) return;
  const byNode = new Map<string, CheckedProblem[]>();
  for (const problem of problems)
    for (const { id } of nodesAt(drawn.diagram, problem.span.start))
      byNode.set(id, [...(byNode.get(id) ?? []), problem]);
  nodeProblems.set(byNode);
}

let timer: number | undefined;

/** Also for when another file has changed, such as a component. */
export function checkAgain(): void {
  clearTimeout(timer);
  timer = window.setTimeout(() => {
    const text = documentText.get();
    // A file that has not been begun has no mistakes.
    const isBlank = /^\s*$/.test(text.replaceAll(/#.*/g, ''));
    (isBlank ? Promise.resolve([]) : request('document.check', { text })).then(
      (problems) => text === documentText.get() && checked.set({ text, problems }),
      // Saving meets the same failure, and shows it.
      () => {},
    );
  }, PAUSE_MS);
}

export function startChecking(): void {
  documentText.subscribe(checkAgain);
  changedFile.subscribe(checkAgain);
  checked.subscribe(placeProblems);
  drawing.subscribe(placeProblems);
  addEventListener('focus', checkAgain);
  checkAgain();
}
