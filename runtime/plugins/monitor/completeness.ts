import type { Site } from './graph.js';
import type { CallStatus, TracedRun } from './run.js';
import { formatCount } from './words.js';

/** How far a workflow, or one of its steps, has got. */
export interface Completeness {
  readonly done: number;
  readonly failed: number;
  readonly total: number;
  readonly isEstimate: boolean;
}

/** Gives the function that counts the calls of some sites of this run. */
export function completenessIn(run: TracedRun): (sites: readonly Site[]) => Completeness {
  // By task: how many of its calls had nothing to do.
  const skippedOf = new Map<number | undefined, number>();
  for (const { task, visit } of run.calls)
    if (visit?.step?.state === 'skipped') skippedOf.set(task, (skippedOf.get(task) ?? 0) + 1);
  return (sites) => {
    const sum = { done: 0, failed: 0, total: 0, isEstimate: false };
    // A workflow that has come to its end has made all the calls that it was going to.
    const isWhole = run.ending?.exitCode === 0;
    for (const { calls, name, step } of sites) {
      const count = (...states: CallStatus[]): number =>
        calls.filter(({ state }) => states.includes(state)).length;
      const expected = run.facts?.totals.find((total) => total.step === name);
      const skipped = (expected?.isEstimate && skippedOf.get(step?.task)) || 0;
      const due = isWhole || !expected ? 0 : expected.count - skipped;
      // A call that is cancelled may be made again.
      const known = calls.length - count('cancelled');
      sum.done += count('returned', 'done');
      sum.failed += count('threw');
      sum.total += Math.max(due, known);
      sum.isEstimate ||= due > calls.length && expected!.isEstimate;
    }
    return sum;
  };
}

export function formatCompleteness({ done, total, isEstimate }: Completeness): string {
  return `${formatCount(done)} of ${isEstimate ? 'about ' : ''}${formatCount(total)}`;
}
