import { hasErrors } from '../compiler/diagnostics/catalogue.js';
import { Failure } from '../compiler/diagnostics/failure.js';
import { formatDiagnostics, formatFailure, formatPlace } from '../compiler/diagnostics/format.js';
import { counted } from '../compiler/tools/verify/messages.js';
import type { Coverage } from '../compiler/tools/verify/report.js';
import { verifyProgram, type Verification } from '../compiler/tools/verify/verify.js';

export async function verify(entry: string, programArguments: string[]): Promise<void> {
  try {
    const verdict = await verifyProgram(entry, programArguments);
    const parts = [formatDiagnostics(verdict.diagnostics), summary(verdict)];
    process.stderr.write(parts.filter(Boolean).join('\n'));
    process.exitCode = hasErrors(verdict.diagnostics) || verdict.run?.status !== 0 ? 1 : 0;
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    process.stderr.write(formatFailure(error));
    process.exitCode = 1;
  }
}

function summary({ diagnostics, run }: Verification): string {
  if (run === undefined) return '';
  const { status, coverage } = run;
  const count = diagnostics.filter(({ severity }) => severity === 'error').length;
  const findings = count === 0 ? 'no findings' : counted(count, 'finding');
  const total = (key: 'calls' | 'checked'): number => coverage.reduce((sum, task) => sum + task[key], 0);
  const lines = coverage.flatMap(gapIn);
  if (typeof status === 'string') {
    lines.push(`superscalar: ${findings} before the program was ended by ${status}.`);
  } else {
    if (status !== 0) lines.push(`superscalar: the program ended with exit code ${status}.`);
    lines.push(
      `superscalar: ${findings}; checked ${total('checked')} of ${counted(total('calls'), 'call')}.`,
    );
  }
  return `${lines.join('\n')}\n`;
}

function gapIn({ task, place, calls, checked, obstacle }: Coverage): string[] {
  const note = `${formatPlace(place)}: note:`;
  if (calls === 0) return [`${note} Task ${task} was never called.`];
  if (checked === calls) return [];
  const reason = obstacle ?? 'is called too often for each call to be tried';
  return [`${note} ${calls - checked} of ${counted(calls, 'call')} went unchecked. Task ${task} ${reason}.`];
}
