import { explainRun, type Explanation } from '../explain/explain.js';
import { edgesOf, groupBySite, type Edge, type Site } from '../graph.js';
import { MAIN, STATES, type TracedCall, type CallStatus, type TracedRun } from '../run.js';

/** How many calls the graph shows one by one. */
export const WINDOW = 36;
const PALETTE = 8;

export const COLOURINGS = ['task', 'state', 'worker'] as const;
export type Colouring = (typeof COLOURINGS)[number];

/** A run, with all that the page derives from it. */
export class AnalysedRun {
  readonly run: TracedRun;
  readonly explanation: Explanation;
  readonly sites: readonly Site[];
  readonly siteOf: readonly Site[];
  readonly siteEdges: readonly Edge[];
  readonly critical: ReadonlySet<number>;

  constructor(run: TracedRun) {
    this.run = run;
    this.explanation = explainRun(run);
    const { sites, siteOf } = groupBySite(run);
    [this.sites, this.siteOf] = [sites, siteOf];
    this.siteEdges = edgesOf(run.calls, (id) => siteOf[id].key, this.explanation.criticalPath);
    this.critical = new Set(this.explanation.criticalPath);
  }

  nameOf({ task }: Pick<TracedCall, 'task'>): string {
    return this.run.header.outline.tasks[task].name;
  }
}

/** What the reader has chosen. */
export interface Choices {
  colouring: Colouring;
  selected?: number;
  /** The first call of the graph's window, or `sites`. Without a choice, it depends on the size of the run. */
  shown?: number | 'sites';
  /** A call of the site that was opened. */
  opened?: number;
  zoom: number;
}

export function workerName(worker: number): string {
  return worker === MAIN ? 'main thread' : `worker ${worker + 1}`;
}

/** The name of a colour in the style sheet. */
export function colourOf(call: TracedCall, colouring: Colouring): string {
  if (colouring === 'state') return call.state;
  if (call.state === 'cancelled' && colouring === 'task') return 'cancelled';
  if (colouring === 'task') return `c${call.task % PALETTE}`;
  return call.ran ? colourOfWorker(call.ran.worker) : 'waiting';
}

function colourOfWorker(worker: number): string {
  return worker === MAIN ? 'program' : `c${worker % PALETTE}`;
}

export function legendOf({ run }: AnalysedRun, colouring: Colouring): [colour: string, label: string][] {
  const { outline, workers } = run.header;
  const present = new Set<CallStatus>();
  for (const { state } of run.calls) present.add(state);
  if (colouring === 'state')
    return STATES.filter((state) => present.has(state)).map((state) => [state, state]);
  if (colouring === 'worker') {
    const numbers = Array.from({ length: Math.min(workers, PALETTE) + 1 }, (_, index) => index - 1);
    return numbers.map((worker) => [colourOfWorker(worker), workerName(worker)]);
  }
  const tasks = outline.tasks.slice(0, PALETTE).map(({ name }, task): [string, string] => [`c${task}`, name]);
  return present.has('cancelled') ? [...tasks, ['cancelled', 'cancelled']] : tasks;
}
