import path from 'node:path';
import { ts } from 'ts-morph';
import { hasErrors } from '../diagnostics/catalogue.js';
import { Failure } from '../diagnostics/failure.js';
import { displayPath } from '../diagnostics/format.js';
import type { Diagnostic, Finding } from '../types.js';
import { packageType } from './formats.js';
import { Inputs } from './inputs.js';
import { ProgramLayout } from './layout.js';
import { loadProgram } from './load.js';
import { type Output, validateOutputs, withMapFile, writeOutputs } from './output.js';
import { inFolder, inPlace, realFolder } from './placement.js';
import { analyse, emitProgram, type Language, UNCHANGED } from './translate.js';
import type { Format } from './transpile.js';

export interface Report {
  readonly diagnostics: readonly Diagnostic[];
  readonly findings: readonly Finding[];
}

export interface Build extends Report {
  /** None if there are errors. */
  readonly outputs: readonly Output[];
}

export interface EntryBuild extends Build {
  /** The built file that starts the program. */
  readonly main: string;
}

export function checkProgram(entry: string): Report {
  const sources = loadProgram(entry, new Inputs());
  return analyse(sources, new ProgramLayout(sources, inPlace(path.dirname(sources.entry), sources)));
}

/** Compiles an entry file and what it loads, and writes nothing. Throws a `Failure` if it cannot start. */
export function planProgram(
  entry: string,
  outDir: string,
  language: Language = 'js',
  inputs = new Inputs(),
): EntryBuild {
  const folder = realFolder(outDir);
  const sources = loadProgram(entry, inputs, folder);
  const { entry: file, workflow } = sources;
  const layout = new ProgramLayout(sources, inFolder(folder, file, sources));
  const compilation = analyse(sources, layout);
  const { diagnostics, findings } = compilation;
  const main = layout.placement.runsAt(file);
  if (hasErrors(diagnostics)) return { diagnostics, findings, main, outputs: [] };

  // The TypeScript of a workflow is the annotated program, which can be run and edited in its stead.
  const shown = workflow && language === 'ts' ? UNCHANGED : compilation;
  const { modules, added } = emitProgram(shown, sources, layout, language);
  const needsType = modules.some((module) => /\.[jt]sx?$/.test(module.path));
  const manifest = needsType ? declareFormat(folder, sources.modules.get(file)!.format, file) : [];
  const outputs = [...[...modules, ...added].flatMap(withMapFile), ...manifest];
  const written = [...sources.modules.keys()].map((name) =>
    name === file ? (workflow?.file ?? file) : name,
  );
  validateOutputs(outputs, [...written, ...layout.jsonFiles]);
  return { diagnostics, findings, main, outputs };
}

/** `planProgram`, then writes the result. Parsed library files are shared between calls. */
export function buildProgram(entry: string, outDir: string): EntryBuild {
  const build = planProgram(entry, outDir);
  writeOutputs(build.outputs);
  return build;
}

/** A package.json for the output folder, if Node would otherwise take its `.js` files for the other format. */
function declareFormat(folder: string, format: Format, entry: string): Output[] {
  const declared = packageType(folder, ts.sys);
  if ((declared ?? 'commonjs') === format) return [];
  const manifestFor = (type: Format | undefined): string => `{ "type": "${type}" }\n`;
  const file = path.join(folder, 'package.json');
  const existing = ts.sys.readFile(file);
  const holdsSources = !path.relative(folder, entry).startsWith('..');
  if (!holdsSources && (existing === undefined || existing === manifestFor(declared))) {
    return [{ path: file, text: manifestFor(format) }];
  }
  throw new Failure(
    `The program needs "type": "${format}", which the package.json for ${displayPath(folder)} does not say.`,
    'Set that type, or choose another output folder.',
  );
}
