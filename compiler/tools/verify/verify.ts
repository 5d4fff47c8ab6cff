import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import type { LogEntry } from '../../../runtime/plugins/verify/protocol.js';
import { readAnnotations } from '../../annotations/read.js';
import { BuildInputs } from '../../build/inputs.js';
import { ProgramLayout } from '../../build/layout.js';
import { findEntry, loadEntry, type LoadedProgram } from '../../build/load.js';
import type { CompiledProgram } from '../../build/loader/cache.js';
import { withInlineMap, writeOutputs } from '../../build/output.js';
import { inPlace } from '../../build/placement.js';
import { emitProgram, UNCHANGED } from '../../build/translate.js';
import { analyseTasks } from '../../compile.js';
import { hasErrors } from '../../diagnostics/catalogue.js';
import type { Compilation, Diagnostic } from '../../types.js';
import { TrialRunner } from '../trials/runner.js';
import { instrument } from './instrument.js';
import { coverageOf, diagnose, type Coverage } from './report.js';
import { prepareWholeRun, type WholeRun } from './whole-run.js';

export interface Verification {
  /** The compiler's, then the run's. */
  readonly diagnostics: readonly Diagnostic[];
  /** Absent if the program does not compile. */
  readonly run?: {
    /** The exit code, or the signal that ended the program. */
    readonly status: number | string;
    /** For each task. Empty if the program was killed. */
    readonly coverage: readonly Coverage[];
    /** Absent if the program has no task, or was killed. */
    readonly whole?: WholeRun | undefined;
  };
}

/** Runs the program on this process's streams. Throws a `Failure` if it cannot be loaded. */
export async function verifyProgram(
  entry: string,
  programArguments: readonly string[],
): Promise<Verification> {
  const inputs = new BuildInputs();
  const sources = loadEntry(findEntry(entry, inputs), inputs);
  if (hasErrors(sources.diagnostics)) return { diagnostics: sources.diagnostics };
  // The tags of a function are held against the whole of it.
  const outlining = { reparse: sources.reparse, splitsFunctions: false };
  const read = readAnnotations(sources.files, sources.program.getTypeChecker());
  const { diagnostics, analysis } = analyseTasks(sources.program, sources.files, read, false, outlining);
  if (hasErrors(diagnostics)) return { diagnostics };

  const runner = new TrialRunner({ entry, programArguments, input: 0 });
  const compareWholeRun = analysis && prepareWholeRun(runner, read.annotations);
  const folder = runner.file('verify');
  const layout = new ProgramLayout(sources, inPlace(folder, sources));
  const log = runner.file('log.jsonl');
  const taskModule = pathToFileURL(layout.placement.taskModule).href;
  const { compilation, subjects } = analysis
    ? instrument(analysis, layout, { taskModule, log, staging: path.join(folder, 'staging') })
    : { compilation: UNCHANGED, subjects: [] };
  fs.writeFileSync(log, '');

  const real = await runner.runForReal({ modules: writeProgram(compilation, sources, layout) });
  const { status } = real;
  const lines = fs.readFileSync(log, 'utf8').split('\n').slice(0, -1);
  const entries = lines.map((line) => JSON.parse(line) as LogEntry);
  const found = [...diagnostics, ...(analysis ? diagnose(entries, subjects, analysis) : [])];
  if (typeof status === 'string') return { diagnostics: found, run: { status, coverage: [] } };
  const coverage = coverageOf(entries, subjects);
  const calls = coverage.reduce((sum, task) => sum + task.calls, 0);
  const hasFindings = found.some(({ code }) => code === 'local-affects-result');
  const whole = await compareWholeRun?.({ ...real, calls, hasFindings });
  return {
    diagnostics: [...found, ...(whole?.diagnostics ?? [])],
    run: { status, coverage, whole },
  };
}

function writeProgram(
  compilation: Compilation,
  sources: LoadedProgram,
  layout: ProgramLayout,
): CompiledProgram['modules'] {
  const { modules, added } = emitProgram(compilation, sources, layout);
  const formats = [...sources.modules.values()].map(({ format }) => format);
  writeOutputs(added.map((output) => ({ path: output.path, text: withInlineMap(output) })));
  return Object.fromEntries(
    modules.map((output, i) => [output.path, { format: formats[i], code: withInlineMap(output) }]),
  );
}
