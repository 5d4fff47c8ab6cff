import { existsSync } from 'node:fs';
import path from 'node:path';
import { unescape } from 'node:querystring';
import { hasErrors } from '../diagnostics/catalogue.js';
import { Failure } from '../diagnostics/failure.js';
import { displayPath } from '../diagnostics/format.js';
import type { Diagnostic, Finding } from '../types.js';
import { ts } from '../typescript.js';
import { ConditionalImports } from './conditional-imports.js';
import { packageType } from './formats.js';
import { BuildInputs } from './inputs.js';
import { ProgramLayout } from './layout.js';
import { loadProgram } from './load.js';
import { type OutputFile, validateOutputs, withMapFile, writeOutputs } from './output.js';
import { inFolder, inPlace, realFolder } from './placement.js';
import { analyse, emitProgram, type Language, UNCHANGED } from './translate.js';
import type { ModuleFormat } from './transpile.js';

export interface CheckReport {
  readonly diagnostics: readonly Diagnostic[];
  readonly findings: readonly Finding[];
}

export interface Build extends CheckReport {
  /** None if there are errors. */
  readonly outputs: readonly OutputFile[];
}

export interface EntryBuild extends Build {
  /** The built file that starts the program. */
  readonly main: string;
}

export function checkProgram(entry: string): CheckReport {
  const sources = loadProgram(entry, new BuildInputs());
  return analyse(sources, new ProgramLayout(sources, inPlace(path.dirname(sources.entry), sources)));
}

/** Compiles an entry file and what it loads, and writes nothing. Throws a `Failure` if it cannot start. */
export function planProgram(
  entry: string,
  outDir: string,
  language: Language = 'js',
  inputs = new BuildInputs(),
): EntryBuild {
  const folder = realFolder(outDir);
  const sources = loadProgram(entry, inputs, folder);
  const { entry: file, workflow } = sources;
  const imports = new ConditionalImports(folder);
  const layout = new ProgramLayout(sources, inFolder(folder, file, sources), imports);
  const compilation = analyse(sources, layout);
  const { diagnostics, findings } = compilation;
  const main = layout.placement.runsAt(file);
  if (hasErrors(diagnostics)) return { diagnostics, findings, main, outputs: [] };

  // The TypeScript of a workflow is the annotated program, which can be run and edited in its stead.
  const shown = workflow && language === 'ts' ? UNCHANGED : compilation;
  const { modules, added } = emitProgram(shown, sources, layout, language);
  const needsType = modules.some((module) => /\.[jt]sx?$/.test(module.path));
  const format = needsType ? sources.modules.get(file)!.format : undefined;
  const manifest = manifestFor(folder, format, imports, file);
  const outputs = [...[...modules, ...added].flatMap(withMapFile), ...manifest, ...imports.links];
  const written = [...sources.modules.keys()].map((name) =>
    name === file ? (workflow?.file ?? file) : name,
  );
  validateOutputs(outputs, [...written, ...layout.jsonFiles]);
  refuseSharing(modules, layout.placement.link);
  return { diagnostics, findings, main, outputs };
}

/** `planProgram`, then writes the result. Parsed library files are shared between calls. */
export function buildProgram(entry: string, outDir: string): EntryBuild {
  const build = planProgram(entry, outDir);
  writeOutputs(build.outputs);
  return build;
}

/** A translated module belongs to one program, whose task module holds copies of its code. */
function refuseSharing(modules: readonly OutputFile[], link: string): void {
  for (const { path: file } of modules) {
    const header = /\{ \$ss \} (?:from |= require\()"(.+?\.superscalar\.mjs)"/.exec(
      ts.sys.readFile(file) ?? '',
    );
    const other = header && path.resolve(path.dirname(file), unescape(header[1]));
    if (!other || other === link || !existsSync(other)) continue;
    throw new Failure(
      `${displayPath(file)} belongs to another program that was built in this folder.`,
      `Choose another output folder, or build both with -p. If that program is gone, delete ${displayPath(other)}.`,
    );
  }
}

/** A package.json for the output folder, if it has `imports` or Node would take its `.js` files for the other format. */
function manifestFor(
  folder: string,
  format: ModuleFormat | undefined,
  { entries }: ConditionalImports,
  entry: string,
): OutputFile[] {
  const declared = packageType(folder, ts.sys) ?? 'commonjs';
  const type = format ?? declared;
  if (type === declared && entries.size === 0) return [];
  const file = path.join(folder, 'package.json');
  const existing = ts.sys.readFile(file);
  const ours = /^\{ "type": "\w+"(?:, "imports": (\{"#superscalar\/.*\}))? \}\n$/.exec(existing ?? '');
  const earlier = JSON.parse(ours?.[1] ?? '{}') as object;
  const holdsSources = !path.relative(folder, entry).startsWith('..');
  if ((existing === undefined || ours) && !holdsSources) {
    // Another program may have been built into the same folder.
    const imports =
      entries.size > 0
        ? `, "imports": ${JSON.stringify({ ...earlier, ...Object.fromEntries(entries) })}`
        : '';
    return [{ path: file, text: `{ "type": "${type}"${imports} }\n` }];
  }
  if (type === declared) {
    throw new Failure(
      `The program's imports depend on conditions, so the build must write the package.json for ${displayPath(folder)}.`,
      'Choose an output folder that holds neither sources nor a package.json, or build with -p.',
    );
  }
  throw new Failure(
    `The program needs "type": "${type}", which the package.json for ${displayPath(folder)} does not say.`,
    'Set that type, or choose another output folder.',
  );
}
