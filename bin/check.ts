import { checkProgram, type CheckReport } from '../compiler/build/build.js';
import { keepBytecode } from '../compiler/build/bytecode.js';
import { withPatientOptimiser } from '../compiler/build/optimiser.js';
import { checkProject } from '../compiler/build/project.js';
import { hasErrors } from '../compiler/diagnostics/catalogue.js';
import { Failure } from '../compiler/diagnostics/failure.js';
import { formatFindings, isSerialLoop } from '../compiler/diagnostics/findings.js';
import { formatDiagnostics, formatFailure } from '../compiler/diagnostics/format.js';
import { plainDiagnostic, plainFinding } from '../compiler/diagnostics/plain.js';

export interface CheckFlags {
  readonly project?: string;
  readonly json?: boolean;
  readonly strict?: boolean;
}

export function check(entry: string | undefined, flags: CheckFlags): void {
  try {
    const report = withPatientOptimiser(() =>
      entry === undefined ? checkProject(flags.project!) : checkProgram(entry),
    );
    const ok = !hasErrors(report.diagnostics) && !(flags.strict && report.findings.some(isSerialLoop));
    if (flags.json) printJson(ok, report);
    else printText(report);
    process.exitCode = ok ? 0 : 1;
    keepBytecode();
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    process.stderr.write(formatFailure(error));
    if (flags.json) printJson(false, { diagnostics: [], findings: [] }, error);
    process.exitCode = 1;
  }
}

function printText({ diagnostics, findings }: CheckReport): void {
  process.stderr.write(formatDiagnostics(diagnostics));
  if (!hasErrors(diagnostics)) process.stdout.write(formatFindings(findings));
}

function printJson(ok: boolean, { diagnostics, findings }: CheckReport, failure?: Failure): void {
  const report = {
    ok,
    failure: failure && { message: failure.message, fix: failure.fix },
    diagnostics: diagnostics.map(plainDiagnostic),
    findings: findings.map(plainFinding),
  };
  console.log(JSON.stringify(report, undefined, 2));
}
