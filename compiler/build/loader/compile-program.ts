import { hasErrors } from '../../diagnostics/catalogue.js';
import { formatDiagnostics } from '../../diagnostics/format.js';
import { BuildInputs } from '../inputs.js';
import { ProgramLayout } from '../layout.js';
import { loadProgram } from '../load.js';
import { type OutputFile, withInlineMap } from '../output.js';
import { inPlace } from '../placement.js';
import { analyse, emitProgram, UNCHANGED } from '../translate.js';
import { CompileError, type CompiledProgram } from './cache.js';

/** Compiles a program to run in place. `store` puts the files that it adds into `folder`. */
export function compileProgram(
  entry: string,
  sequential: boolean,
  folder: string,
  store: (added: OutputFile[]) => void,
  inputs = new BuildInputs(),
): CompiledProgram {
  const sources = loadProgram(entry, inputs);
  const layout = new ProgramLayout(sources, inPlace(folder, sources));
  const compilation = sequential
    ? { ...UNCHANGED, diagnostics: sources.diagnostics }
    : analyse(sources, layout);
  const warnings = formatDiagnostics(compilation.diagnostics);
  if (hasErrors(compilation.diagnostics)) throw new CompileError(warnings);

  const { modules, added } = emitProgram(compilation, sources, layout);
  store(added.map((output) => ({ path: output.path, text: withInlineMap(output) })));
  for (const output of added) inputs.isFile(output.path);
  for (const file of layout.jsonFiles) inputs.willRead(file);
  const formats = [...sources.modules.values()].map(({ format }) => format);
  return {
    modules: Object.fromEntries(
      modules.map((output, i) => [output.path, { format: formats[i], code: withInlineMap(output) }]),
    ),
    warnings,
    observations: inputs.observations,
  };
}
