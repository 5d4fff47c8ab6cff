import { Failure } from '../compiler/diagnostics/failure.js';
import { formatDiagnostics, formatFailure } from '../compiler/diagnostics/format.js';
import { formatChanges, planChanges, writeChanges } from '../compiler/tools/suggest/changes.js';
import { formatChoice } from '../compiler/tools/suggest/report.js';
import { suggestTasks } from '../compiler/tools/suggest/suggest.js';

/** Only the diff goes to stdout, so that it can be saved as a patch. */
export function suggest(entry: string, programArguments: string[], flags: { write?: boolean }): void {
  try {
    const { diagnostics, choice } = suggestTasks(entry, programArguments);
    process.stderr.write(formatDiagnostics(diagnostics));
    if (!choice) {
      process.exitCode = 1;
      return;
    }
    console.error(formatChoice(choice));
    const changes = planChanges(choice.proposals);
    process.stdout.write(formatChanges(changes));
    if (flags.write) writeChanges(changes);
    if (changes.length === 0) console.error('No tags to propose.');
    else
      console.error(
        flags.write ? '\nThe tags are written.' : '\nTo apply this, put --write before the program.',
      );
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    process.stderr.write(formatFailure(error));
    process.exitCode = 1;
  }
}
