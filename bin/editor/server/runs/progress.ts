// The little of a monitored run that the editor shows.
import { stripVTControlCharacters } from 'node:util';
import { completenessIn } from '../../../../runtime/plugins/monitor/completeness.js';
import { CallGraph, type Site } from '../../../../runtime/plugins/monitor/graph.js';
import { durationOf, type TracedCall, type TracedRun } from '../../../../runtime/plugins/monitor/run.js';
import { hostOf } from '../../../../runtime/plugins/monitor/words.js';
import type { CallSummary, RunProgress, StepProgress } from '../../model/run-protocol.js';

/** For each step, so that one which fails often hides no other's failure. */
const MOST_OF_A_STATE = 20;

function stateOf({ state, visit }: TracedCall): CallSummary['state'] | undefined {
  if (state === 'threw') return 'failed';
  if (state === 'returned' || state === 'done') return visit?.step?.state === 'reused' ? 'reused' : 'done';
  return state === 'running' || state === 'interrupted' ? state : undefined;
}

function summaryOf(call: TracedCall, site: Site, run: TracedRun): CallSummary {
  const { id, visit, ran, args } = call;
  return {
    id,
    step: site.name,
    state: stateOf(call)!,
    parameters: visit?.args ?? args ?? '',
    results: visit?.result,
    ms: ran ? durationOf(ran) : 0,
    host: ran && hostOf(ran.worker, run.facts?.hosts)?.name,
    line: visit?.step?.line ?? site.line,
    command: visit?.step?.command,
    folder: visit?.step?.folder,
    error: visit?.error,
    fix: visit?.step?.fix,
    output: visit?.output && stripVTControlCharacters(visit.output),
  };
}

function countByLine({ calls }: Site): StepProgress['byLine'] {
  const counts: Record<number, { done: number; failed: number }> = {};
  for (const { state, visit } of calls) {
    const line = visit?.step?.line;
    if (line !== undefined)
      (counts[line] ??= { done: 0, failed: 0 })[state === 'threw' ? 'failed' : 'done']++;
  }
  return counts;
}

export function progressOf(run: TracedRun, isTrial: boolean): RunProgress {
  const sites = new CallGraph(run, []).sites.filter(({ step }) => step?.task !== undefined);
  const completenessOf = completenessIn(run);
  const listed: CallSummary['state'][] = [
    'failed',
    'running',
    ...(isTrial ? (['done', 'reused'] as const) : []),
  ];
  const parts = sites.map((site) => {
    const inState = (state: CallSummary['state']): TracedCall[] =>
      site.calls.filter((call) => stateOf(call) === state);
    return {
      step: {
        step: site.name,
        ...completenessOf([site]),
        running: inState('running').length,
        reused: inState('reused').length,
        byLine: countByLine(site),
      },
      calls: listed
        .flatMap((state) => inState(state).slice(0, MOST_OF_A_STATE))
        .map((call) => summaryOf(call, site, run)),
    };
  });
  return {
    steps: parts.map(({ step }) => step),
    calls: parts.flatMap(({ calls }) => calls).sort((a, b) => a.id - b.id),
  };
}
