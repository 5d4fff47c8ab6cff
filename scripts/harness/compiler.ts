// The compiler in `dist/`, for tests that only need a program built. It loads from bytecode, far sooner than its source.
import { pathToFileURL } from 'node:url';
import type * as Build from '../../compiler/build/build.js';
import type * as Bytecode from '../../compiler/build/bytecode.js';
import type * as Inputs from '../../compiler/build/inputs.js';
import type * as Output from '../../compiler/build/output.js';
import { builtFile } from '../../compiler/build/own-package.js';
import type * as Findings from '../../compiler/diagnostics/findings.js';
import type * as Format from '../../compiler/diagnostics/format.js';
import type * as Api from '../../compiler/index.js';

function load<Module>(name: string): Promise<Module> {
  return import(pathToFileURL(builtFile('compiler', `${name}.js`)).href) as Promise<Module>;
}

const build = await load<typeof Build>('build/build');
const { keepBytecode } = await load<typeof Bytecode>('build/bytecode');

export const { checkProgram, planProgram } = build;
export const { BuildInputs } = await load<typeof Inputs>('build/inputs');
export const { writeOutputs } = await load<typeof Output>('build/output');
export const { formatFindings, verdictOf } = await load<typeof Findings>('diagnostics/findings');
export const { formatDiagnostics, formatPlace } = await load<typeof Format>('diagnostics/format');
export const { compile } = await load<typeof Api>('index');

export function buildProgram(entry: string, outDir: string): Build.EntryBuild {
  const result = build.buildProgram(entry, outDir);
  keepBytecode();
  return result;
}
