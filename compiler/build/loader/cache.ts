import { hash } from 'node:crypto';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import {
  inheritedEnvironment,
  preservesSymlinks,
  switchOf,
  valuesOfFlag,
} from '../../../runtime/node-flags.js';
import { cacheFolder } from '../cache-folder.js';
import { type BuildObservation, stillHold } from '../inputs.js';
import { builtFile, PACKAGE_ROOT, VERSION } from '../own-package.js';
import type { ModuleFormat } from '../transpile.js';
import type * as Compiler from './compile-program.js';

export interface CompiledModule {
  readonly format: ModuleFormat;
  readonly code: string;
}

/** A program that runs under the paths of its sources. */
export interface CompiledProgram {
  /** By real path. The entry comes last. */
  readonly modules: Readonly<Record<string, CompiledModule>>;
  readonly warnings: string;
  readonly observations: readonly BuildObservation[];
}

/** What the compiling process is asked to do. With `sequential`, it ignores all tags. */
export interface CompileOrder {
  readonly entry: string;
  readonly sequential: boolean;
  readonly manifest: string;
}

/** The program has errors. The message is ready to print. */
export class CompileError extends Error {
  override readonly name = 'CompileError';
}

/** Compiles only if something that the last result depends on has changed. */
export function compileCached(entry: string, sequential = false): CompiledProgram {
  if (process.permission) return compileHere(entry);
  // These decide what the names of modules mean.
  const flags = [
    ...valuesOfFlag('--conditions').map((name) => `--conditions=${name}`),
    ...(switchOf('addons') === false ? ['--no-addons'] : []),
    ...(process.features.require_module ? [] : ['--no-experimental-require-module']),
    ...(preservesSymlinks() ? ['--preserve-symlinks'] : []),
  ];
  const key = hash('sha1', JSON.stringify([entry, sequential, flags, process.version, compilerIdentity()]));
  const manifest = path.join(cacheFolder(), `${key}.json`);
  const cached = readManifest(manifest);
  if (cached && stillHold(cached.observations)) return cached;

  // Another process, so that the program inherits neither the compiler's heap nor its changes to globals.
  const order: CompileOrder = { entry, sequential, manifest };
  const { status, stdout, stderr, error } = process
    .getBuiltinModule('node:child_process')
    .spawnSync(
      process.execPath,
      [...flags, builtFile('compiler', 'build', 'loader', 'fill-cache.js'), JSON.stringify(order)],
      {
        encoding: 'utf8',
        maxBuffer: Infinity,
        stdio: ['ignore', 'pipe', 'pipe'],
        // Further certificates treble the start of Node 20, and the compiler uses no network.
        env: { ...inheritedEnvironment(), NODE_EXTRA_CA_CERTS: undefined },
      },
    );
  if (status !== 0) throw error ?? new CompileError(stderr || 'superscalar: the compiler was stopped.\n');
  return JSON.parse(stdout) as CompiledProgram;
}

/** Node's permission model may allow neither a process nor a cache. No worker runs under it, so tags are ignored. */
function compileHere(entry: string): CompiledProgram {
  const { stackTraceLimit } = Error;
  const compiler = builtFile('compiler', 'build', 'loader', 'compile-program.js');
  const { compileProgram } = createRequire(compiler)(compiler) as typeof Compiler;
  // TypeScript raises it as it loads.
  Error.stackTraceLimit = stackTraceLimit;
  const added: Record<string, CompiledModule> = {};
  const program = compileProgram(entry, true, `${entry}.superscalar`, (outputs) => {
    for (const { path: file, text } of outputs) added[file] = { format: 'module', code: text };
  });
  return { ...program, modules: { ...added, ...program.modules } };
}

function readManifest(file: string): CompiledProgram | undefined {
  try {
    const program = JSON.parse(fs.readFileSync(file, 'utf8')) as CompiledProgram;
    // Marks it as in use, which keeps it from being swept.
    const seconds = performance.timeOrigin / 1000;
    fs.utimesSync(file, seconds, seconds);
    return program;
  } catch {
    return undefined;
  }
}

/** Changes with every build of our own code, and not only with a release. */
function compilerIdentity(): unknown {
  return [PACKAGE_ROOT, VERSION, fs.statSync(builtFile('compiler', 'merged.js')).ctimeMs];
}
