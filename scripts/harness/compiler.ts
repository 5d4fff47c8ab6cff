// The compiler in `dist/`, for tests that only need a program built. It loads from bytecode, far sooner than its source.
import type { EntryBuild } from '../../compiler/build/build.js';
import { buildProgram as build } from '../../dist/compiler/build/build.js';
import { keepBytecode } from '../../dist/compiler/build/bytecode.js';

export { checkProgram, planProgram } from '../../dist/compiler/build/build.js';
export { BuildInputs } from '../../dist/compiler/build/inputs.js';
export { writeOutputs } from '../../dist/compiler/build/output.js';
export { formatFindings, verdictOf } from '../../dist/compiler/diagnostics/findings.js';
export { formatDiagnostics, formatPlace } from '../../dist/compiler/diagnostics/format.js';
export { compile } from '../../dist/compiler/index.js';

export function buildProgram(entry: string, outDir: string): EntryBuild {
  const result = build(entry, outDir);
  keepBytecode();
  return result;
}
