import { type Completeness, completenessIn } from '../completeness.js';
import { explainRun, type Explanation } from '../explain/explain.js';
import { CallGraph, type Edge, type Site } from '../graph.js';
import { argumentsOf, MAIN, STATES, type TracedCall, type CallStatus, type TracedRun } from '../run.js';
import { shorten, workerName } from '../words.js';
import { nthColour } from './kit/palette.js';
import type { TableOrder } from './kit/table.js';

/** How many calls the graph shows one by one. */
export const WINDOW = 36;
const LONGEST_LEGEND = 64;

export const COLOURINGS = ['task', 'state', 'worker'] as const;
export type Colouring = (typeof COLOURINGS)[number];

/** A run, with all that the page derives from it. */
export class AnalysedRun {
  readonly run: TracedRun;
  readonly isLive: boolean;
  readonly explanation: Explanation;
  readonly graph: CallGraph;
  readonly siteEdges: readonly Edge[];
  readonly failures: readonly TracedCall[];
  /** The words for a task and for a call. */
  readonly stepNoun: string;
  readonly callNoun: string;
  readonly completenessOf: (sites: readonly Site[]) => Completeness;

  constructor(run: TracedRun, isLive: boolean) {
    this.run = run;
    this.isLive = isLive;
    this.explanation = explainRun(run);
    this.graph = new CallGraph(run, this.explanation.criticalPath);
    this.siteEdges = this.graph.siteEdges();
    this.failures = this.graph.calls.filter(({ state }) => state === 'threw');
    this.stepNoun = run.header.outline.workflow?.stepNoun ?? 'task';
    this.callNoun = run.header.outline.workflow?.callNoun ?? 'call';
    this.completenessOf = completenessIn(run);
  }

  get isWorkflow(): boolean {
    return this.run.header.outline.workflow !== undefined;
  }

  nameOf({ task }: Pick<TracedCall, 'task'>): string {
    return this.run.header.outline.tasks[task].name;
  }

  /** With its arguments, as far as they are known. */
  describe(call: TracedCall): string {
    const args = argumentsOf(call);
    return args === undefined || (this.isWorkflow && !args)
      ? this.nameOf(call)
      : `${this.nameOf(call)}(${args})`;
  }

  /** Its place among the calls that are shown. For an id that is not one of them, it is that of the next. */
  positionOf(id: number): number {
    if (!this.isWorkflow) return id;
    const { calls } = this.graph;
    let low = 0;
    for (let high = calls.length; low < high;) {
      const middle = (low + high) >> 1;
      if (calls[middle].id < id) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  titleOf(call: TracedCall): string {
    return `${this.nameOf(call)} #${this.positionOf(call.id) + 1}`;
  }

  wordFor(state: CallStatus): string {
    if (state === 'threw') return 'failed';
    if (state === 'done') return 'finished';
    return state === 'returned' && this.isWorkflow ? 'done' : state;
  }

  stateOf({ state, visit }: TracedCall): string {
    return visit?.step?.state === 'reused' ? 'reused' : this.wordFor(state);
  }

  workerName(worker: number): string {
    return workerName(worker, this.run.facts?.hosts);
  }
}

export function capitalised(text: string): string {
  return text[0].toUpperCase() + text.slice(1);
}

/** What the reader has chosen. */
export interface Choices {
  colouring: Colouring;
  selected?: number;
  /** The id of the first call in the graph's window, or `sites`. It is absent until there is a call. */
  shown?: number | 'sites';
  /** A call of the site that was opened. */
  opened?: number;
  zoom: number;
  /** For the list. */
  filter: string;
  search: string;
  order: TableOrder;
}

/** The name of a colour in the style sheet. A failure has its own in every colouring. */
export function colourOf({ state, task, ran }: TracedCall, colouring: Colouring): string {
  if (colouring === 'state' || state === 'threw') return state;
  if (colouring === 'task') return state === 'cancelled' ? state : nthColour(task);
  return ran ? colourOfWorker(ran.worker) : 'waiting';
}

function colourOfWorker(worker: number): string {
  return worker === MAIN ? 'program' : nthColour(worker);
}

export function legendOf(analysis: AnalysedRun, colouring: Colouring): [colour: string, label: string][] {
  const { calls } = analysis.graph;
  const present = new Set(calls.map(({ state }) => state));
  const states = (wanted: readonly CallStatus[]): [string, string][] =>
    wanted.filter((state) => present.has(state)).map((state) => [state, analysis.wordFor(state)]);
  if (colouring === 'state') return states(STATES);
  const numbers =
    colouring === 'task'
      ? [...new Set(calls.map(({ task }) => task))].sort((a, b) => a - b)
      : Array.from({ length: analysis.run.header.workers + 1 }, (_, index) => index - 1);
  const entries = numbers
    .slice(0, LONGEST_LEGEND)
    .map((number): [string, string] =>
      colouring === 'task'
        ? [nthColour(number), shorten(analysis.nameOf({ task: number }), 24)]
        : [colourOfWorker(number), analysis.workerName(number)],
    );
  return [...entries, ...states(colouring === 'task' ? ['threw', 'cancelled'] : ['threw'])];
}
