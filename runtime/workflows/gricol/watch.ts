// What a study tells the monitor.
import { existsSync } from 'node:fs';
import path from 'node:path';
import { runFolder } from '../experiments/runs.js';
import { quoteForShell } from '../gel/call.js';
import { type StepNote, watcher } from '../watch.js';
import { STDOUT } from './modules.js';
import type { Plan } from './plan.js';
import { endOf } from './results.js';
import type { StudyReport } from './run.js';
import { countRuns } from './sweep.js';

const OUTPUT_BYTES = 8192;

/** Tests, cycles and ranges that depend on results can all make the true counts differ. So the end of a study takes them back. */
export function tellTotals({ sweeps, start }: Plan, isOver = false): void {
  const tell = watcher();
  if (!tell) return;
  for (const [step, count] of countRuns(Object.values(sweeps), start.slot.constants))
    tell({ type: 'expected', step, count: isOver ? -count : count, isEstimate: true });
}

/** As it can be pasted into a shell in the run's folder. `home` is the study's folder. */
export function shellCommandOf(command: readonly string[], home: string): string {
  return command
    .map((word) => (word === '&&' ? word : quoteForShell(word.replaceAll('${study}', () => home))))
    .join(' ');
}

export function noteOf(report: StudyReport | undefined, { setting }: Plan): StepNote {
  if (!report || setting.isDryRun) return { state: 'skipped' };
  const { state, run, fix, made } = report;
  const printed = state === 'failed' && made && path.join(made, STDOUT);
  const { id, block, parents, results, command, error } = run;
  return {
    state: state === 'reused' || state === 'failed' ? state : undefined,
    id,
    parents,
    results,
    command: command && shellCommandOf(command, setting.home),
    folder: runFolder(setting.output, block, id),
    output: printed && existsSync(printed) ? endOf(printed, OUTPUT_BYTES) : undefined,
    error,
    fix,
  };
}
