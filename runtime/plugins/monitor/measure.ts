import { durationOf, madeCalls, type MadeCall, type TracedRun } from './run.js';

export interface Measures {
  readonly wallMs: number;
  /** The time in the calls that the program made, wherever they ran. */
  readonly workMs: number;
  /** The longest chain of calls that need each other. No number of workers would finish them sooner. */
  readonly criticalPathMs: number;
  /** The ids of that chain's calls, in order. */
  readonly criticalPath: readonly number[];
  /** The time in the main program's own code. */
  readonly programMs: number;
  /** The share of the workers' time that the work fills. */
  readonly utilisation: number;
}

interface Chain {
  readonly id: number;
  readonly ms: number;
  readonly before: Chain | undefined;
}

export function measureRun(run: TracedRun, made: readonly MadeCall[] = madeCalls(run)): Measures {
  const chains = new Map<number, Chain>();
  let longest: Chain | undefined;
  let workMs = 0;
  for (const { id, needs, ran } of made) {
    let before: Chain | undefined;
    for (const need of needs) {
      const chain = chains.get(need.call);
      if (chain && chain.ms >= (before?.ms ?? 0)) before = chain;
    }
    const chain = { id, ms: (before?.ms ?? 0) + durationOf(ran), before };
    chains.set(id, chain);
    if (chain.ms >= (longest?.ms ?? 0)) longest = chain;
    workMs += durationOf(ran);
  }
  const criticalPath: number[] = [];
  for (let chain = longest; chain; chain = chain.before) criticalPath.push(chain.id);
  const { wallMs, header, stretches } = run;
  return {
    wallMs,
    workMs,
    criticalPathMs: longest?.ms ?? 0,
    criticalPath: criticalPath.reverse(),
    programMs: stretches.reduce((sum, one) => sum + (one.kind === 'program' ? durationOf(one) : 0), 0),
    utilisation: wallMs > 0 ? Math.min(1, workMs / (wallMs * Math.max(1, header.workers))) : 0,
  };
}
