// The command lines that run, try and foresee a workflow.
import { existsSync } from 'node:fs';
import path from 'node:path';
import { Failure } from '../../../../compiler/diagnostics/failure.js';
import { namesOf } from '../../../../runtime/workflows/gricol/trial.js';
import type { RunSettings, TrialChoice } from '../../model/run-protocol.js';
import type { EditorContext } from '../context.js';
import { configuredValue } from '../hosts/configuration.js';
import { readStudy } from '../results/study.js';

type EditedWorkflow = Pick<EditorContext, 'file' | 'language'>;

/** The words of `superscalar run` before the workflow's name, and from that on. */
export interface RunInvocation {
  readonly options: readonly string[];
  readonly words: readonly string[];
}

export function besideWorkflow(file: string, ending: string): string {
  return `${path.parse(file).name}.${ending}`;
}

/** A name that starts with a dash must not be taken for an option. */
function asPath(name: string): string {
  return name.startsWith('-') ? `./${name}` : name;
}

function wordsOf({ file, language }: EditedWorkflow, { input, output }: RunSettings): string[] {
  const folders = [...(input ? ['--input', asPath(input)] : []), '--output', asPath(output)];
  return [asPath(path.basename(file)), ...(language === 'gel' ? folders : [])];
}

/** GEL needs one to know what is current. A study keeps its own records. */
function checkpointOf({ file, language }: EditedWorkflow): string | undefined {
  if (language !== 'gel') return undefined;
  return configuredValue(path.dirname(file), 'checkpoint') ?? asPath(besideWorkflow(file, 'checkpoint'));
}

function optionsOf(workflow: EditedWorkflow, { place, workers }: RunSettings): string[] {
  const hasCluster = configuredValue(path.dirname(workflow.file), 'cluster') !== undefined;
  if (place === 'cluster' && !hasCluster)
    throw new Failure('No cluster is set up.', 'Give its address under Hosts, or run on this computer.');
  const checkpoint = checkpointOf(workflow);
  return [
    ...(place === 'local' && hasCluster ? ['--cluster', 'off'] : []),
    ...(place === 'local' && workers ? ['--workers', String(workers)] : []),
    ...(checkpoint ? ['--checkpoint', checkpoint] : []),
  ];
}

export function runInvocation(
  workflow: EditedWorkflow,
  settings: RunSettings,
  force?: string,
): RunInvocation {
  const flags = [...(settings.keepsGoing ? ['--keep-going'] : []), ...(force ? [`--force=${force}`] : [])];
  return { options: optionsOf(workflow, settings), words: [...wordsOf(workflow, settings), ...flags] };
}

export function trialInvocation(
  workflow: EditedWorkflow,
  settings: RunSettings,
  { step, label, values = {} }: TrialChoice,
): RunInvocation {
  const [options, words] = [optionsOf(workflow, settings), wordsOf(workflow, settings)];
  if (workflow.language === 'gel') return { options, words: [...words, `--try=${label ?? step}`] };
  // A run also has parameters that no sweep gives it, such as the round of a cycle.
  const swept = [...(readStudy(workflow.file)?.flow.sweeps.values() ?? [])].flatMap(namesOf);
  const given = Object.entries(values).filter(([name]) => swept.includes(name));
  return { options, words: [...words, `--try=${step}`, ...given.map((pair) => pair.join('='))] };
}

/** To ask must leave nothing beside the workflow, so a checkpoint that is not there yet is stood in for by `spare`. */
export function forecastInvocation(
  workflow: EditedWorkflow,
  settings: RunSettings,
  spare: string,
): RunInvocation {
  const checkpoint = checkpointOf(workflow);
  const isThere = checkpoint && existsSync(path.resolve(path.dirname(workflow.file), checkpoint));
  return {
    options: [
      '--cluster',
      'off',
      '--workers',
      '0',
      ...(checkpoint ? ['--checkpoint', isThere ? checkpoint : spare] : []),
    ],
    words: [...wordsOf(workflow, settings), '--dry-run', '--json', '--keep-going'],
  };
}
