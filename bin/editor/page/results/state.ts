// What the reader of the results has chosen. It stays while another view is shown.
import type { ResultsSelection } from '../../model/results-protocol.js';
import { shownView } from '../state/layout.js';
import { createStore } from '../state/store.js';

export const RESULTS_VIEW = 'results';

export interface PlotChoice {
  readonly kind: 'chart' | 'map';
  /** A result, and the columns that it is shown against. `second` is a chart's colour, or a map's other axis. */
  readonly shown: string;
  readonly first: string;
  readonly second: string;
  readonly isLog: readonly [x: boolean, y: boolean];
}

/** The name of a block or a cycle. */
export const shownResults = createStore<string | undefined>(undefined);
/** The id of the run whose details are open. */
export const shownRun = createStore<string | undefined>(undefined);
/** By block. */
export const blockChoices = createStore<
  ReadonlyMap<string, Partial<Omit<ResultsSelection, 'block'> & PlotChoice>>
>(new Map());

export function chooseFor(
  block: string,
  changes: Partial<Omit<ResultsSelection, 'block'> & PlotChoice>,
): void {
  const all = blockChoices.get();
  blockChoices.set(new Map(all).set(block, { ...all.get(block), ...changes }));
}

export function showResults(name?: string): void {
  if (name !== undefined) shownResults.set(name);
  shownView.set(RESULTS_VIEW);
}
