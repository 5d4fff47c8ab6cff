import { findOutput } from '../compiler/frontends/gricol/output.js';
import { formatResults, type ResultsQuery } from '../runtime/workflows/experiments/results.js';
import { exitOnError } from '../runtime/workflows/experiments/runs.js';

export function results(study: string, query: ResultsQuery): void {
  // A reader such as `head` may leave early.
  process.stdout.on('error', (error: NodeJS.ErrnoException) => process.exit(error.code === 'EPIPE' ? 0 : 1));
  process.stdout.write(exitOnError(1, () => formatResults(findOutput(study), query)));
}
