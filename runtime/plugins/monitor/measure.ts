import {
  durationOf,
  madeCalls,
  type MadeCall,
  type TracedCall,
  type TracedExecution,
  type TracedRun,
} from './run.js';

export interface Measures {
  readonly wallMs: number;
  /** The time in calls, wherever they ran or are running, unless they were cancelled. */
  readonly workMs: number;
  /** The longest chain of calls that need each other, or have a barrier between them. No number of workers would finish them sooner. */
  readonly criticalPathMs: number;
  /** The ids of that chain's calls, in order. */
  readonly criticalPath: readonly number[];
  /** The time in the main program's own code. */
  readonly programMs: number;
  /** The share of their time in which the workers ran calls. Without workers, it is the main thread's. */
  readonly utilisation: number;
  /** Whether the main thread has run calls in the place of a worker. They then count towards the utilisation. */
  readonly isMainWorker: boolean;
}

const MOST_UNBARRED = 100;

interface Chain {
  readonly id: number;
  readonly ms: number;
  /** When its last call ended. */
  readonly end: number;
  readonly before: Chain | undefined;
}

function longer(a: Chain | undefined, b: Chain | undefined): Chain | undefined {
  return b && b.ms >= (a?.ms ?? 0) ? b : a;
}

function longestChain({ calls }: TracedRun, made: readonly MadeCall[]): Chain | undefined {
  /** By id. That of a call with inner calls grows with theirs, since its result needs them all. */
  const chains = new Map<number, Chain>();
  /** The same, as they were before those inner calls. */
  const openings = new Map<number, Chain>();
  let longest: Chain | undefined;
  /** The longest that a barrier has waited for, and those that none has. A barrier does not wait for an async call. */
  let barred: Chain | undefined;
  let unbarred: Chain[] = [];
  const add = ({ id, needs, visit }: TracedCall, ran: TracedExecution): Chain => {
    let before = barred && barred.end <= ran.start ? barred : undefined;
    if (visit?.parent !== undefined) before = longer(before, openings.get(visit.parent));
    for (const need of needs) before = longer(before, chains.get(need.call));
    const chain = { id, ms: (before?.ms ?? 0) + durationOf(ran), end: ran.end, before };
    chains.set(id, chain);
    longest = longer(longest, chain);
    return chain;
  };
  for (const call of made) {
    const { id, ran, visit } = call;
    if (visit.fence !== undefined) {
      for (const chain of unbarred) if (chain.end <= ran.start) barred = longer(barred, chain);
      unbarred = unbarred.filter(({ end }) => end > ran.start).slice(-MOST_UNBARRED);
    }
    const chain = add(call, ran);
    if (visit.until !== undefined) openings.set(id, chain);
    for (let outer = visit.parent; outer !== undefined && outer !== id; outer = calls[outer].visit?.parent) {
      if (chain.ms <= (chains.get(outer)?.ms ?? Infinity)) break;
      chains.set(outer, chain);
    }
    unbarred.push(chain);
  }
  // Those that the program has yet to receive follow only what they were foreseen to need.
  for (const call of calls) if (call.ran && !call.visit && call.state !== 'cancelled') add(call, call.ran);
  return longest;
}

/** For the main thread and then each worker, the time in which it ran any call. These are the bars of the timeline. */
export function busyTimes({ header, calls }: TracedRun): number[] {
  const lanes = Array.from({ length: header.workers + 1 }, (): TracedExecution[] => []);
  for (const { ran, discarded } of calls) {
    if (ran) lanes[ran.worker + 1].push(ran);
    for (const attempt of discarded ?? []) lanes[attempt.worker + 1].push(attempt);
  }
  return lanes.map((executions) => {
    let [ms, reach] = [0, 0];
    // Async calls overlap.
    for (const { start, end } of executions.sort((a, b) => a.start - b.start)) {
      ms += Math.max(0, end - Math.max(start, reach));
      reach = Math.max(reach, end);
    }
    return ms;
  });
}

export function measureRun(run: TracedRun, made: readonly MadeCall[] = madeCalls(run)): Measures {
  const longest = longestChain(run, made);
  const workMs = run.calls.reduce(
    (sum, { ran, state }) => sum + (ran && state !== 'cancelled' ? durationOf(ran) : 0),
    0,
  );
  const [mainMs, ...workersMs] = busyTimes(run);
  const isMainWorker = made.some(({ visit }) => visit.code === 'ownShare');
  const busyMs =
    workersMs.length > 0
      ? workersMs.reduce((a, b) => a + b, isMainWorker ? mainMs : 0) / workersMs.length
      : mainMs;
  const criticalPath: number[] = [];
  for (let chain = longest; chain; chain = chain.before) criticalPath.push(chain.id);
  const { wallMs, stretches } = run;
  return {
    wallMs,
    workMs,
    criticalPathMs: longest?.ms ?? 0,
    criticalPath: criticalPath.reverse(),
    programMs: stretches.reduce((sum, one) => sum + (one.kind === 'program' ? durationOf(one) : 0), 0),
    utilisation: wallMs > 0 ? Math.min(1, busyMs / wallMs) : 0,
    isMainWorker,
  };
}
