import type { readAnnotations } from '../annotations/read.js';
import { analyseTasks, compile } from '../compile.js';
import { hasErrors, invalidOutput } from '../diagnostics/catalogue.js';
import type { Compilation } from '../types.js';
import { emitCompanions, emitGenerated, emitModule, emitTaskSource, emitTypeScript } from './emit.js';
import type { ProgramLayout } from './layout.js';
import type { LoadedProgram } from './load.js';
import type { OutputFile } from './output.js';
import { findInvalidOutput } from './validate-output.js';

export type Language = 'js' | 'ts';

export const UNCHANGED: Compilation = { diagnostics: [], findings: [], edits: new Map() };

/** Runs the compiler, unless the program does not even parse. `tags` stand in for the written ones. */
export function analyse(
  sources: LoadedProgram,
  layout: ProgramLayout,
  tags?: ReturnType<typeof readAnnotations>,
): Compilation {
  const { program, files, reparse, diagnostics, workflow } = sources;
  // The tasks of a workflow are written to run whole.
  const outlining = workflow ? undefined : { reparse, splitsFunctions: true };
  const compilation = hasErrors(diagnostics)
    ? { ...UNCHANGED, diagnostics }
    : unlessInvalid(
        compile(
          program,
          files,
          layout,
          analyseTasks(program, files, tags, layout.isLibrary, outlining),
          workflow,
        ),
        sources,
      );
  return workflow?.explain(compilation) ?? compilation;
}

/** A fault of the compiler's must not break the program, which then runs as it was written. */
function unlessInvalid(compilation: Compilation, sources: LoadedProgram): Compilation {
  const problem = findInvalidOutput(compilation, sources);
  if (problem === undefined) return compilation;
  const place = compilation.findings[0]?.place ?? { file: sources.files.at(-1)!, start: 0, end: 0 };
  const warning = invalidOutput(place, problem);
  const obstacle = {
    place,
    reason: `the code written for the tasks is invalid (${problem})`,
    fix: warning.fix,
  };
  return {
    ...UNCHANGED,
    diagnostics: [...compilation.diagnostics, warning],
    findings: compilation.findings.map((finding) => ({ ...finding, obstacle })),
  };
}

/** The program's modules in the order of `sources`, and the files that we add to them. */
export function emitProgram(
  compilation: Compilation,
  sources: LoadedProgram,
  layout: ProgramLayout,
  language: Language = 'js',
): { modules: OutputFile[]; added: OutputFile[] } {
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
