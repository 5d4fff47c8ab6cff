import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import type { LogEntry } from '../../../runtime/plugins/verify/protocol.js';
import { BuildInputs } from '../../build/inputs.js';
import { ProgramLayout } from '../../build/layout.js';
import { findEntry, loadEntry, type LoadedProgram } from '../../build/load.js';
import { withInlineMap, writeOutputs } from '../../build/output.js';
import { builtFile } from '../../build/own-package.js';
import { inPlace } from '../../build/placement.js';
import { emitProgram, UNCHANGED } from '../../build/translate.js';
import { analyseTasks } from '../../compile.js';
import { hasErrors } from '../../diagnostics/catalogue.js';
import type { Compilation, Diagnostic } from '../../types.js';
import { instrument } from './instrument.js';
import { coverageOf, diagnose, type Coverage } from './report.js';

const RELAYED_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

export interface Verification {
  /** The compiler's, then the run's. */
  readonly diagnostics: readonly Diagnostic[];
  /** Absent if the program does not compile. */
  readonly run?: {
    /** The exit code, or the signal that ended the program. */
    readonly status: number | NodeJS.Signals;
    /** For each task. Empty if the program was killed. */
    readonly coverage: readonly Coverage[];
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
  const { diagnostics, analysis } = analyseTasks(sources.program, sources.files, undefined, false, outlining);
  if (hasErrors(diagnostics)) return { diagnostics };

  const folder = fs.realpathSync.native(fs.mkdtempSync(path.join(os.tmpdir(), 'superscalar-verify-')));
  try {
    const layout = new ProgramLayout(sources, inPlace(folder, sources));
    const log = path.join(folder, 'log.jsonl');
    const taskModule = pathToFileURL(layout.placement.taskModule).href;
    const { compilation, subjects } = analysis
      ? instrument(analysis, layout, { taskModule, log, staging: path.join(folder, 'staging') })
      : { compilation: UNCHANGED, subjects: [] };
    const modules = path.join(folder, 'modules.json');
    writeProgram(compilation, sources, layout, modules);
    fs.writeFileSync(log, '');

    const status = await run([modules, entry, ...programArguments]);
    const lines = fs.readFileSync(log, 'utf8').split('\n').slice(0, -1);
    const entries = lines.map((line) => JSON.parse(line) as LogEntry);
    return {
      diagnostics: [...diagnostics, ...(analysis ? diagnose(entries, subjects, analysis) : [])],
      run: { status, coverage: typeof status === 'number' ? coverageOf(entries, subjects) : [] },
    };
  } finally {
    fs.rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

function writeProgram(
  compilation: Compilation,
  sources: LoadedProgram,
  layout: ProgramLayout,
  file: string,
): void {
  const { modules, added } = emitProgram(compilation, sources, layout);
  const formats = [...sources.modules.values()].map(({ format }) => format);
  const compiled = modules.map((output, i) => [
    output.path,
    { format: formats[i], code: withInlineMap(output) },
  ]);
  writeOutputs([
    ...added.map((output) => ({ path: output.path, text: withInlineMap(output) })),
    { path: file, text: JSON.stringify(Object.fromEntries(compiled)) },
  ]);
}

/** In another process, so that the report can follow however the program ends. */
async function run(args: readonly string[]): Promise<number | NodeJS.Signals> {
  const child = spawn(
    process.execPath,
    [...process.execArgv, builtFile('compiler', 'tools', 'verify', 'start.js'), ...args],
    {
      stdio: 'inherit',
    },
  );
  const relay = (signal: NodeJS.Signals): void => void child.kill(signal);
  for (const signal of RELAYED_SIGNALS) process.on(signal, relay);
  await once(child, 'exit');
  for (const signal of RELAYED_SIGNALS) process.off(signal, relay);
  return child.exitCode ?? child.signalCode!;
}
