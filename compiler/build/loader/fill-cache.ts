// The process that `compileCached` starts. It stores the program, and prints it as JSON.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { hasErrors } from '../../diagnostics/catalogue.js';
import { formatDiagnostics, formatFailure } from '../../diagnostics/format.js';
import { Failure } from '../../diagnostics/failure.js';
import { Inputs } from '../inputs.js';
import { ProgramLayout } from '../layout.js';
import { loadProgram } from '../load.js';
import { withInlineMap, writeOutputs } from '../output.js';
import { inPlace } from '../placement.js';
import { analyse, emitProgram, UNCHANGED } from '../translate.js';
import { CompileError, type CompiledProgram, type Order } from './cache.js';

const KEPT_FOR_MS = 14 * 24 * 3_600_000;

function fill({ entry, sequential, manifest }: Order): string {
  const inputs = new Inputs();
  const sources = loadProgram(entry, inputs);
  // Every compilation has a folder of its own, so that no running program sees its files change.
  const folder = manifest.replace(/json$/, randomUUID());
  const layout = new ProgramLayout(sources, inPlace(folder, sources));
  const compilation = sequential
    ? { ...UNCHANGED, diagnostics: sources.diagnostics }
    : analyse(sources, layout);
  const warnings = formatDiagnostics(compilation.diagnostics);
  if (hasErrors(compilation.diagnostics)) throw new CompileError(warnings);

  const { modules, added } = emitProgram(compilation, sources, layout);
  writeOutputs(added.map((output) => ({ path: output.path, text: withInlineMap(output) })));
  for (const output of added) inputs.isFile(output.path);
  for (const file of layout.jsonFiles) inputs.willRead(file);
  const formats = [...sources.modules.values()].map(({ format }) => format);
  const program: CompiledProgram = {
    modules: Object.fromEntries(
      modules.map((output, i) => [output.path, { format: formats[i], code: withInlineMap(output) }]),
    ),
    warnings,
    observations: inputs.observations,
  };
  const json = JSON.stringify(program);
  writeOutputs([{ path: `${folder}.json`, text: json }]);
  fs.renameSync(`${folder}.json`, manifest);
  return json;
}

/** Removes the programs that have not run for two weeks. */
function sweep(cache: string): void {
  const isFresh = (name: string): boolean =>
    Date.now() - (fs.statSync(path.join(cache, name), { throwIfNoEntry: false })?.mtimeMs ?? 0) < KEPT_FOR_MS;
  for (const name of fs.readdirSync(cache)) {
    const key = /^[\da-f]{40}(?=\.(json|[\da-f-]{36}(\.json)?)$)/.exec(name)?.[0];
    if (key && !isFresh(name) && !isFresh(`${key}.json`))
      fs.rmSync(path.join(cache, name), { recursive: true, force: true });
  }
}

try {
  const order = JSON.parse(process.argv[2]) as Order;
  process.stdout.write(fill(order));
  sweep(path.dirname(order.manifest));
} catch (error) {
  if (!(error instanceof Failure || error instanceof CompileError)) throw error;
  process.stderr.write(error instanceof Failure ? formatFailure(error) : error.message);
  process.exitCode = 1;
}
