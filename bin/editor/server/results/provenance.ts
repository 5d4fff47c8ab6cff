// Where a run came from, and what it led to.
import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { Failure } from '../../../../compiler/diagnostics/failure.js';
import { runFolder, type RunRecord } from '../../../../runtime/workflows/experiments/runs.js';
import type { Store } from '../../../../runtime/workflows/experiments/store.js';
import { shellCommandOf } from '../../../../runtime/workflows/gricol/watch.js';
import { textOf, type Values } from '../../../../runtime/workflows/values.js';
import type { RelatedRun, RelatedRuns, RunProvenance } from '../../model/results-protocol.js';

const MOST_OF_A_BLOCK = 12;

function textsOf(values: Values): Record<string, string> {
  return Object.fromEntries(Object.entries(values).map(([name, value]) => [name, textOf(value)]));
}

function related({ id, block, status, parameters }: RunRecord): RelatedRun {
  return { id, block, status, parameters: textsOf(parameters) };
}

function byBlock(runs: Iterable<RunRecord>): RelatedRuns[] {
  const groups = new Map<string, { block: string; count: number; runs: RelatedRun[] }>();
  for (const run of runs) {
    if (!groups.has(run.block)) groups.set(run.block, { block: run.block, count: 0, runs: [] });
    const group = groups.get(run.block)!;
    if (++group.count <= MOST_OF_A_BLOCK) group.runs.push(related(run));
  }
  return [...groups.values()];
}

export function provenanceOf(store: Store, folder: string, study: string, id: string): RunProvenance {
  const [run] = store.runs({ id, all: true });
  if (!run) throw new Failure('This run is no longer in the database.', '');
  const made = store.executionOf(id);
  return {
    ...related(run),
    results: textsOf(run.results),
    error: run.error,
    command: run.command && shellCommandOf(run.command, path.dirname(study)),
    host: run.host,
    started: run.started,
    seconds: run.seconds,
    folder: runFolder(folder, run.block, id),
    inputs: run.files.flatMap(({ name, role }) => (role === 'input' ? name : [])),
    execution: made && {
      study: path.basename(made.study),
      given: made.given,
      isSameText: made.sha256 === hash('sha256', new TextDecoder().decode(readFileSync(study))),
    },
    ancestors: byBlock(store.runs({ before: id, all: true, isBrief: true })),
    children: byBlock(store.runs({ after: id, all: run.status === 'superseded', isBrief: true })),
  };
}
