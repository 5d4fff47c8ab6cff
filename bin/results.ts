import { realpathSync } from 'node:fs';
import { findOutput, isStudy } from '../compiler/frontends/gricol/output.js';
import {
  changeSinceRun,
  formatResults,
  type ResultsQuery,
} from '../runtime/workflows/experiments/results.js';
import { exitOnError } from '../runtime/workflows/experiments/runs.js';

export function results(study: string, query: ResultsQuery): void {
  // A reader such as `head` may leave early.
  process.stdout.on('error', (error: NodeJS.ErrnoException) => process.exit(error.code === 'EPIPE' ? 0 : 1));
  exitOnError(1, () => {
    const folder = findOutput(study);
    process.stdout.write(formatResults(folder, query));
    const change = isStudy(study) && changeSinceRun(folder, realpathSync(study));
    if (change)
      process.stderr.write(
        `superscalar: warning: These results may be out of date: ${change} since the study last ran. Run it again.\n`,
      );
  });
}
