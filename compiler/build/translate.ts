import { compile } from '../compile.js';
import { hasErrors } from '../diagnostics/catalogue.js';
import type { Compilation } from '../types.js';
import { emitCompanions, emitGenerated, emitModule, emitTaskSource, emitTypeScript } from './emit.js';
import type { ProgramLayout } from './layout.js';
import type { Sources } from './load.js';
import type { Output } from './output.js';

export type Language = 'js' | 'ts';

export const UNCHANGED: Compilation = { diagnostics: [], findings: [], edits: new Map() };

/** Runs the compiler, unless the program does not even parse. */
export function analyse(
  { program, files, diagnostics, workflow }: Sources,
  layout: ProgramLayout,
): Compilation {
  const compilation = hasErrors(diagnostics)
    ? { ...UNCHANGED, diagnostics }
    : compile(program, files, layout);
  return workflow?.explain(compilation) ?? compilation;
}

/** The program's modules in the order of `sources`, and the files that we add to them. */
export function emitProgram(
  compilation: Compilation,
  sources: Sources,
  layout: ProgramLayout,
  language: Language = 'js',
): { modules: Output[]; added: Output[] } {
  const modules = [...sources.modules.values()].map((module) => {
    const edits = compilation.edits.get(module.file);
    return language === 'js'
      ? emitModule(module, edits, sources, layout)
      : emitTypeScript(module, edits, layout);
  });
  const readable = language === 'ts' ? emitTaskSource(compilation, sources, layout) : [];
  return {
    modules,
    added: [...emitGenerated(compilation, sources, layout), ...readable, ...emitCompanions(sources, layout)],
  };
}
