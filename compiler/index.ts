import { planProgram } from './build/build.js';
import { keepBytecode } from './build/bytecode.js';
import { writeOutputs } from './build/output.js';
import { planProject } from './build/project.js';
import { hasErrors } from './diagnostics/catalogue.js';
import {
  type PlainDiagnostic,
  plainDiagnostic,
  type PlainFinding,
  plainFinding,
} from './diagnostics/plain.js';

export { Failure } from './diagnostics/failure.js';
export type { PlainDiagnostic as Diagnostic, PlainFinding as Finding };

interface CommonOptions {
  /** `'ts'` gives the transformed TypeScript in place of JavaScript. */
  readonly emit?: 'js' | 'ts';
  /** With `false`, the files are only returned. */
  readonly write?: boolean;
}

export interface EntryOptions extends CommonOptions {
  /** The file that starts the program. */
  readonly entry: string;
  readonly outDir: string;
}

export interface ProjectOptions extends CommonOptions {
  /** A tsconfig.json, or its folder. */
  readonly project: string;
  /** Replaces the tsconfig's own. */
  readonly outDir?: string;
  /** With `false`, type errors are ignored. */
  readonly check?: boolean;
}

export interface Result {
  /** False if a diagnostic is an error. There are then no files. */
  readonly ok: boolean;
  readonly diagnostics: readonly PlainDiagnostic[];
  readonly findings: readonly PlainFinding[];
  /** With absolute paths. The `text` of a symbolic link is where it leads. */
  readonly files: readonly { readonly path: string; readonly text: string; readonly isLink?: boolean }[];
}

/**
 * Does what `superscalar build` does.
 * @throws {Failure} for a problem that has no position, such as an entry file that does not exist.
 */
export function compile(options: EntryOptions | ProjectOptions): Result {
  const { diagnostics, findings, outputs } =
    'project' in options
      ? planProject(options.project, options)
      : planProgram(options.entry, options.outDir, options.emit);
  if (options.write !== false) writeOutputs(outputs);
  keepBytecode();
  return {
    ok: !hasErrors(diagnostics),
    diagnostics: diagnostics.map(plainDiagnostic),
    findings: findings.map(plainFinding),
    files: outputs,
  };
}
