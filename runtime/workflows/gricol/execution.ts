// The main program's side of a study: the database, barriers, signals and messages. The scout never runs it.
import { rmSync } from 'node:fs';
import path from 'node:path';
import { ReadRecords } from '../experiments/read-records.js';
import { describeError, exitOnError, runFolder, type RunRecord } from '../experiments/runs.js';
import { Store } from '../experiments/store.js';
import { textOf, type Value } from '../values.js';
import { printVerdict, type DryRunVerdict } from '../verdict.js';
import { watcher } from '../watch.js';
import { type Cycle, type CycleProgress, gather, settle } from './control.js';
import { recordFootprint } from './footprint.js';
import { CONVERGED, type Gathering, MOST_RUNS } from './modules.js';
import type { Plan } from './plan.js';
import type { Item, Point, Slot } from './points.js';
import { writeReceipt } from './receipt.js';
import { type Outcome, solve, type StudyReport } from './run.js';
import { tooManyRuns } from './sweep.js';
import { noteOf, tellTotals } from './watch.js';
import { closeWorkshop, copyFromAny, openWorkshop, putInPlace } from './workshop.js';

/** Leaves a sweep, as a speculative end: the runs that were started ahead of it are cancelled. */
const STOP = Symbol('stop');
/** A run has failed, and has been reported. */
const FAILED = Symbol('failed');

const SHOWN_POINTS = 5;

const STATES: Readonly<Record<StudyReport['state'], string>> = {
  ran: 'ran',
  due: 'to run',
  pending: 'to run or reuse after those',
  reused: 'already finished',
  failed: 'failed',
};

const VERDICTS: Partial<Record<StudyReport['state'], DryRunVerdict['state']>> = {
  pending: 'possible',
  reused: 'current',
  ran: 'current',
};

function shown(file: string): string {
  const relative = path.relative('.', file);
  return relative.startsWith('..') ? file : relative || '.';
}

function quoted(value: Value): string {
  const text = textOf(value);
  return /^([\w.,:=+/@%#${}-]+|&&)$/.test(text) ? text : JSON.stringify(text);
}

function describe({ block, parameters }: Pick<RunRecord, 'block' | 'parameters'>): string {
  return [block, ...Object.entries(parameters).map(([name, value]) => `${name}=${quoted(value)}`)].join(' ');
}

export class Execution {
  readonly #plan: Plan;
  readonly #cancelled: Set<string>;
  readonly #store: Store | undefined;
  readonly #records: ReadRecords;
  readonly #held = new Map<string, Item[]>();
  readonly #stopped = new Set<string>();
  readonly #counts = new Map<string, Map<string, number>>();
  #total = 0;
  #failures = 0;

  /** `cancelled` gets the blocks that must make no more runs. The scout reads it, so it is plain data. */
  constructor(plan: Plan, cancelled = new Set<string>()) {
    this.#plan = plan;
    this.#cancelled = cancelled;
    this.#records = new ReadRecords(plan.setting.output, plan.setting.study);
    for (const block of Object.keys(plan.sweeps)) this.#counts.set(block, new Map());
    tellTotals(plan);
    // A reader such as `head` may leave early.
    process.stdout.on('error', () => {});
    // A checkpoint must not undo finished runs after a kill.
    (Reflect.get(globalThis, Symbol.for('superscalar.keepChanges')) as (() => void) | undefined)?.();
    if (plan.setting.isDryRun) return;
    this.#store = exitOnError(1, () => {
      const store = new Store(plan.setting.output);
      const execution = {
        study: plan.setting.study,
        sha256: plan.sha256,
        given: process.argv.slice(2),
        blocks: plan.digests,
      };
      store.beginExecution(execution, (reads) => this.#records.whyStale(reads) !== undefined);
      openWorkshop(plan.setting.output);
      return store;
    });
  }

  /** For a block whose function calls tasks of its own, and so is no task itself. */
  solve(...given: Parameters<typeof solve>): Outcome {
    return solve(...given);
  }

  record(report: StudyReport | undefined): void {
    watcher()?.({ type: 'noted', note: noteOf(report, this.#plan) });
    if (!report) return;
    const { state, run, made, why, unsent = [], unrecorded } = report;
    if (++this.#total > MOST_RUNS) throw tooManyRuns('The study has come to', this.#total);
    const counts = this.#counts.get(run.block)!;
    counts.set(state, (counts.get(state) ?? 0) + 1);
    if (this.#store) {
      const folder = runFolder(this.#plan.setting.output, run.block, run.id);
      for (const [name, input] of unsent) copyFromAny(input, path.join(made!, name));
      if (made) putInPlace(made, folder);
      else if (state === 'failed') rmSync(folder, { recursive: true, force: true });
      const reads = unrecorded
        ? recordFootprint(unrecorded.footprint, unrecorded.code, this.#records)
        : run.reads;
      if (unrecorded) writeReceipt(folder, { ...run, reads }, unrecorded.code?.digest);
      this.#store.save({ ...run, reads });
    }
    if (this.#plan.printsJson) this.#printVerdict(report);
    else if (state === 'due')
      process.stdout.write(`${describe(run)}: ${run.command!.map(quoted).join(' ')}\n  because ${why}\n`);
    else if (state === 'pending') process.stdout.write(`${describe(run)}\n`);
    else if (this.#plan.tried && state !== 'failed') this.#printTried(run);
    if (state === 'failed') this.#fail(report);
  }

  /** Keeps a point at a barrier that the main program opens. */
  hold(barrier: string, slot: Slot, point: Point | undefined): void {
    if (!point) return;
    if (!this.#held.has(barrier)) this.#held.set(barrier, []);
    this.#held.get(barrier)!.push({ slot, point });
  }

  release(barrier: string, gathering: Gathering): Item[] {
    const items = this.#held.get(barrier) ?? [];
    this.#held.delete(barrier);
    return gather(items.map(settle), gathering);
  }

  /** Whether a signal has made the cycle's present round its last. */
  takeStop(cycle: string): boolean {
    return this.#stopped.delete(cycle);
  }

  warnOfUnmet({ block, until }: Cycle, { unmet }: CycleProgress): void {
    for (const { slot } of unmet.slice(0, SHOWN_POINTS))
      this.#warn(
        `${describe({ block, parameters: slot.parameters })} ran out of rounds before ${until} held. ` +
          `It goes on with ${block}${CONVERGED} false.`,
      );
    if (unmet.length > SHOWN_POINTS)
      this.#warn(`So do ${unmet.length - SHOWN_POINTS} more points of ${block}.`);
  }

  /** A signal is sent only by a point that has passed its block's test. */
  signal(kind: 'stop' | 'cancel', block: string, point: Point | undefined): void {
    if (point && !point.isPending) (kind === 'stop' ? this.#stopped : this.#cancelled).add(block);
  }

  /** Throws if the sweep that is under way has been told to stop. */
  heedStop(block: string): void {
    if (this.#stopped.delete(block)) throw STOP;
  }

  /** Goes on after a sweep that `heedStop` has left. */
  stopped(error: unknown): void {
    if (error !== STOP) throw error;
  }

  /** Prints the totals, and sets the exit code. `error` is what cut the study short. */
  end(error?: unknown): void {
    const hasFailed = this.#failures > 0 || error !== undefined;
    if (error === undefined) tellTotals(this.#plan, true);
    if (error !== undefined && error !== FAILED) process.stderr.write(describeError(error));
    const superseded = exitOnError(1, () => {
      const count = this.#store?.endExecution(hasFailed ? 'failed' : 'finished', error === undefined);
      if (this.#store) closeWorkshop(this.#plan.setting.output);
      this.#store?.close();
      return count;
    });
    const { tried, printsJson } = this.#plan;
    for (const [block, counts] of printsJson ? [] : this.#counts) {
      const parts = Object.entries(STATES).flatMap(([state, words]) =>
        counts.has(state) ? `${counts.get(state)} ${words}` : [],
      );
      const none = this.#store ? 'no runs' : 'no runs that are known yet';
      if (!tried) process.stdout.write(`${block}: ${parts.join(', ') || none}\n`);
      else if (tried.includes(block) && parts.length === 0 && !hasFailed)
        this.#warn(`The point did not come to ${block}. Try one that passes its tests.`);
    }
    if (superseded && error === undefined && !tried)
      process.stdout.write(
        `${superseded} earlier ${superseded === 1 ? 'run is' : 'runs are'} superseded, and kept until "superscalar prune".\n`,
      );
    if (error === FAILED)
      process.stderr.write(
        'superscalar: Finished runs are kept. With --keep-going, the rest go on after a failure.\n',
      );
    else if (this.#failures > 0)
      process.stderr.write(
        `superscalar: ${this.#failures} of ${this.#total} runs failed, and later blocks went on without them.\n`,
      );
    if (hasFailed) process.exitCode = 1;
  }

  #printVerdict({ state, run, why }: StudyReport): void {
    printVerdict({
      state: VERDICTS[state] ?? 'due',
      line: this.#plan.sweeps[run.block].line,
      step: run.block,
      label: describe(run),
      why: state === 'pending' ? 'it follows a run that is due' : (why ?? run.error),
      command: run.command?.map(quoted).join(' '),
      parameters: Object.fromEntries(
        Object.entries(run.parameters).map(([name, value]) => [name, textOf(value)]),
      ),
    });
  }

  #printTried(run: RunRecord): void {
    const folder = shown(runFolder(this.#plan.setting.output, run.block, run.id));
    const results = Object.entries(run.results).map(([name, value]) => `  ${name}: ${textOf(value)}\n`);
    process.stdout.write(`${describe(run)}\n${results.join('')}  folder: ${folder}\n`);
  }

  #warn(text: string): void {
    process.stderr.write(`superscalar: warning: ${text}\n`);
  }

  #fail({ run, fix, made }: StudyReport): void {
    const { setting, sweeps, keepsGoing } = this.#plan;
    const folder = runFolder(setting.output, run.block, run.id);
    const lines = [
      `${shown(setting.study)}:${sweeps[run.block].line}: error: ${describe(run)} failed. ${run.error}`,
      run.command && `  command: ${run.command.map(quoted).join(' ')}`,
      made && `  folder: ${shown(folder)}`,
      `  fix: ${fix}`,
    ];
    process.stderr.write(`${lines.filter(Boolean).join('\n')}\n`);
    this.#failures++;
    if (!keepsGoing) throw FAILED;
  }
}
