import { stat, writeSync } from 'node:fs';
import Module from 'node:module';
import path from 'node:path';
import { isatty } from 'node:tty';
import { pathToFileURL } from 'node:url';
import { Failure, formatFailure } from '../../diagnostics/failure.js';
import { builtFile } from '../own-package.js';
import { compileCached, CompileError, type CompiledProgram } from './cache.js';
import { installLoader } from './install.js';

const loader = Module as typeof Module & { _load(file: string, parent: null, isMain: boolean): unknown };

export function compileOrExit(entry: string): CompiledProgram {
  try {
    const program = compileCached(path.resolve(entry));
    if (isatty(2)) writeSync(2, program.warnings);
    return program;
  } catch (error) {
    if (!(error instanceof Failure || error instanceof CompileError)) throw error;
    writeSync(2, error instanceof Failure ? formatFailure(error) : error.message);
    return process.exit(1);
  }
}

/** Turns this process into the program, so that its streams, signals and exit code need no relay. */
export async function startProgram(
  modules: CompiledProgram['modules'],
  entry: string,
  programArguments: readonly string[],
): Promise<void> {
  const [file, { format }] = Object.entries(modules).at(-1)!;
  process.argv.splice(1, Infinity, path.resolve(entry), ...programArguments);
  // So that the program can `fork` its own TypeScript files.
  process.execArgv.push(
    '--import',
    pathToFileURL(builtFile('compiler', 'build', 'loader', 'register.js')).href,
  );
  installLoader(modules);
  // A fresh turn of the event loop keeps our frames, and our promises, away from the program. A preload may have
  // stopped the timers.
  stat(file, () => (format === 'commonjs' ? loader._load(file, null, true) : Module.runMain(file)));
}
