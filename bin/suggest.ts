import { formatDiagnostics } from '../compiler/diagnostics/format.js';
import { formatChanges, planChanges, writeChanges } from '../compiler/tools/suggest/changes.js';
import { formatSuggestion } from '../compiler/tools/suggest/report.js';
import { suggestTasks } from '../compiler/tools/suggest/suggest.js';
import { usableCores } from '../runtime/shared/cores.js';
import { announce, failWith } from './trials.js';

export interface SuggestFlags {
  readonly write?: boolean;
  readonly workers?: number;
  readonly minSpeedUp?: number;
  readonly allowEffects?: boolean;
}

/** Only the diff goes to stdout, so that it can be saved as a patch. */
export async function suggest(entry: string, programArguments: string[], flags: SuggestFlags): Promise<void> {
  try {
    // With a worker for each core, the runtime starts none for work that would not gain here.
    const isForMoreCores = (flags.minSpeedUp ?? 1) < 1;
    const workers = flags.workers ?? Math.max(2, usableCores() + Number(isForMoreCores));
    const plan = { ...flags, entry, programArguments, workers };
    const { diagnostics, suggestion } = await suggestTasks(plan, announce).finally(() => announce(''));
    process.stderr.write(formatDiagnostics(diagnostics));
    if (!suggestion) {
      process.exitCode = 1;
      return;
    }
    console.error(formatSuggestion(suggestion));
    if (!suggestion.offer) return console.error('No tags to propose.');
    const changes = planChanges(suggestion.offer.proposals);
    process.stdout.write(formatChanges(changes));
    if (flags.write) writeChanges(changes);
    console.error(
      flags.write ? '\nThe tags are written.' : '\nTo apply this, put --write before the program.',
    );
  } catch (error) {
    failWith(error);
  }
}
