import { hasErrors } from '../compiler/diagnostics/catalogue.js';
import { Failure } from '../compiler/diagnostics/failure.js';
import { formatDiagnostics, formatFailure, formatPlace } from '../compiler/diagnostics/format.js';
import { describeAgreement } from '../compiler/tools/trials/agreement.js';
import { counted } from '../compiler/tools/verify/messages.js';
import type { Coverage } from '../compiler/tools/verify/report.js';
import { verifyProgram, type Verification } from '../compiler/tools/verify/verify.js';

const WHOLE_RUN = {
  agree: 'the whole run agrees',
  differ: 'the whole run DIFFERS',
  unknown: 'the whole run is unchecked',
};

export async function verify(entry: string, programArguments: string[]): Promise<void> {
  try {
    const verdict = await verifyProgram(entry, programArguments);
    const parts = [formatDiagnostics(verdict.diagnostics), summary(verdict)];
    process.stderr.write(parts.filter(Boolean).join('\n'));
    const differs = verdict.run?.whole?.agreement?.verdict === 'differ';
    process.exitCode = hasErrors(verdict.diagnostics) || differs || verdict.run?.status !== 0 ? 1 : 0;
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    process.stderr.write(formatFailure(error));
    process.exitCode = 1;
  }
}

function summary({ diagnostics, run }: Verification): string {
  if (run === undefined) return '';
  const { status, coverage, whole } = run;
  const count = diagnostics.filter(({ severity }) => severity === 'error').length;
  const verdict = whole?.agreement?.verdict;
  const findings =
    count > 0 ? counted(count, 'finding') : verdict === 'differ' ? 'no wrong tag found' : 'no findings';
  const total = (key: 'calls' | 'checked'): number => coverage.reduce((sum, task) => sum + task[key], 0);
  const lines = coverage.flatMap(gapIn);
  if (whole)
    lines.push(
      ...[...(whole.agreement ? describeAgreement(whole.agreement) : []), ...whole.gaps].map((line) =>
        line.startsWith(' ') ? line : `superscalar: ${line}`,
      ),
    );
  if (typeof status === 'string') {
    lines.push(`superscalar: ${findings} before the program was ended by ${status}.`);
  } else {
    if (status !== 0) lines.push(`superscalar: the program ended with exit code ${status}.`);
    lines.push(
      `superscalar: ${findings}; checked ${total('checked')} of ${counted(total('calls'), 'call')}${whole ? `; ${WHOLE_RUN[verdict ?? 'unknown']}` : ''}.`,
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
