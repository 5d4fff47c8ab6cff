// The body of every solver block's task. It uses files alone: the main program keeps the database.
import { hostname } from 'node:os';
import { ExperimentError, type RunRecord } from '../experiments/runs.js';
import { outsideView } from '../outside-view.js';
import { beginWorkFor } from '../reads/index.js';
import { remoteWorker } from '../remote.js';
import { RunAttempt } from './attempt.js';
import type { UserFunction } from './computation.js';
import { RunDefinition } from './definition.js';
import { findEarlier } from './earlier.js';
import type { Footprint } from './footprint.js';
import { advance } from './lineage.js';
import type { Modules } from './modules.js';
import type { Point, RunSlot } from './points.js';
import { RunInputs, type SelectedSetting, type Stored } from './selection.js';
import type { InputFile } from './workshop.js';

/** What became of a run. In a dry run, it is `due` if it would be made, or `pending` if one before it would. */
export interface StudyReport {
  readonly state: 'ran' | 'reused' | 'failed' | 'due' | 'pending';
  readonly run: RunRecord;
  readonly fix?: string;
  /** Completes "It runs because ...". */
  readonly why?: string;
  /** The folder that the main program is to put in place. */
  readonly made?: string | undefined;
  /** The inputs that it is to add there, since a remote worker has not sent them back. */
  readonly unsent?: readonly (readonly [name: string, input: InputFile])[];
  /** What it is to record, and to add to the receipt, since that takes the master's disk. */
  readonly unrecorded?: { readonly footprint: Footprint; readonly code: Modules['code'] };
}

/** Empty if the point had ended before it got here. */
export interface Outcome {
  readonly report?: StudyReport;
  readonly point?: Point;
}

export interface Extras {
  /** By module. */
  readonly calls?: readonly (UserFunction | undefined)[];
  readonly stored?: Stored;
}

export function solve(
  modules: Modules,
  slot: RunSlot,
  input: Point | undefined,
  setting: SelectedSetting,
  extras: Extras = {},
): Outcome {
  if (!input) return {};
  beginWorkFor(setting.began);
  const make = (): StudyReport => makeRun(modules, slot, input, setting, extras);
  // A remote worker has the study and its results only through the view.
  const report = remoteWorker() ? make() : outsideView(make);
  return report.state === 'failed' ? { report } : { report, point: advance(modules, input, report) };
}

function makeRun(
  modules: Modules,
  slot: RunSlot,
  input: Point,
  setting: SelectedSetting,
  extras: Extras,
): StudyReport {
  const began = new Date();
  const seconds = (): number => (Date.now() - began.getTime()) / 1000;
  let run: RunRecord = {
    id: slot.id,
    block: modules.block,
    status: 'failed',
    parameters: slot.identity,
    results: {},
    files: [],
    parents: input.parents,
    host: hostname(),
    started: began.toISOString(),
  };
  if (input.isPending) return { state: 'pending', run };
  const remote = remoteWorker();
  let attempt: RunAttempt | undefined;
  try {
    const selected = new RunInputs(modules, { slot, point: input }, setting, extras.stored ?? {});
    const definition = new RunDefinition(modules, slot, selected, setting);
    run = { ...run, ...definition.description(), parents: [...input.parents, ...selected.parents] };
    const earlier = findEarlier(definition, run);
    if (typeof earlier !== 'string') return earlier;
    if (setting.isDryRun) return { state: 'due', run, why: earlier };
    attempt = new RunAttempt(definition, extras.calls);
    return attempt.finish({ ...run, results: attempt.compute(), seconds: seconds() });
  } catch (error) {
    if (!(error instanceof ExperimentError || (error instanceof Error && 'syscall' in error))) throw error;
    if (remote && !(error instanceof ExperimentError))
      remote.leaveToMaster(`fails on a worker (${error.message})`);
    const fix =
      error instanceof ExperimentError ? error.fix : 'Check that the file is there, and that it may be used.';
    return {
      state: 'failed',
      run: { ...run, error: error.message, seconds: seconds() },
      fix,
      made: attempt?.remains(),
    };
  }
}
