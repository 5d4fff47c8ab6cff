import path from 'node:path';
import { hasErrors, typeError } from '../diagnostics/catalogue.js';
import type { Diagnostic } from '../types.js';
import { ts } from '../typescript.js';
import type { Build, CheckReport } from './build.js';
import { emitCompanions, emitGenerated } from './emit.js';
import { BuildInputs } from './inputs.js';
import { ProgramLayout } from './layout.js';
import { type OutputFile, validateOutputs, withMapFile } from './output.js';
import { generatedFiles, type OutputPlacement } from './placement.js';
import { openProject, type Project } from './project-config.js';
import { emitEdited, emitFiles } from './project-emit.js';
import { hasFullTypes, loadProject } from './project-load.js';
import { SOURCE_EXTENSION } from './resolver.js';
import { analyse, emitProgram, type Language } from './translate.js';
import { placeOf, textOf } from './tsconfig.js';

export interface ProjectSettings {
  /** Replaces the tsconfig's own. */
  readonly outDir?: string;
  /** Whether type errors fail the build. They do by default. */
  readonly check?: boolean;
  readonly emit?: Language;
}

export function checkProject(tsconfig: string): CheckReport {
  const inputs = new BuildInputs();
  const project = openProject(tsconfig, undefined, inputs);
  const sources = loadProject(project, inputs);
  return analyse(sources, new ProgramLayout(sources, placementOf(project)));
}

export function outDirOf(tsconfig: string, settings: ProjectSettings, inputs: BuildInputs): string {
  const { options, rootDir } = openProject(tsconfig, settings.outDir, inputs);
  return options.outDir ?? rootDir;
}

/** Does what `tsc -p` does, with the files that tasks affect translated. Writes nothing. */
export function planProject(tsconfig: string, settings: ProjectSettings, inputs = new BuildInputs()): Build {
  const project = openProject(tsconfig, settings.outDir, inputs);
  const { program, options } = project;
  const checks = settings.check !== false;
  // Before the analysis asks the same checker, since the order of a union in a declaration is that of first use.
  const problems = checks ? typeProblems(program) : [];
  const declared =
    options.declaration || options.composite ? emitFiles(program, undefined, 'declarations') : undefined;
  if (checks && declared)
    problems.push(...(options.noEmit ? program.getDeclarationDiagnostics() : declared.problems));
  const errors = typeErrors(problems, project);
  const isSound = checks && errors.length === 0;
  const sources = loadProject(project, inputs, isSound && hasFullTypes(project) ? program : undefined);
  const layout = new ProgramLayout(sources, placementOf(project));
  const compilation = analyse(sources, layout);
  const diagnostics = [...(hasErrors(sources.diagnostics) ? [] : errors), ...compilation.diagnostics];
  const { findings } = compilation;
  if (hasErrors(diagnostics) || options.noEmit) return { diagnostics, findings, outputs: [] };

  const outputs = new Map<string, OutputFile>();
  const add = (list: readonly OutputFile[]): void =>
    list.forEach((output) => outputs.set(output.path, output));
  if (settings.emit === 'ts') {
    const { modules, added } = emitProgram(compilation, sources, layout, 'ts');
    add([...modules, ...added].flatMap(withMapFile));
  } else {
    if (!options.emitDeclarationOnly) {
      add(
        [...emitGenerated(compilation, sources, layout), ...emitCompanions(sources, layout)].flatMap(
          withMapFile,
        ),
      );
    }
    add(declared?.outputs ?? []);
    // JSON files are emitted too.
    for (const file of program.getSourceFiles())
      if (!file.isDeclarationFile && !compilation.edits.has(sources.program.getSourceFile(file.fileName)!))
        add(emitFiles(program, file, 'code').outputs);
    add(
      emitEdited(
        project,
        new Map([...compilation.edits].map(([file, edits]) => [file.fileName, edits])),
        inputs,
      ),
    );
  }
  validateOutputs([...outputs.values()], [...sources.modules.keys(), ...layout.jsonFiles]);
  return { diagnostics, findings, outputs: [...outputs.values()] };
}

function placementOf({ options, rootDir }: Project): OutputPlacement {
  const folder = options.outDir ?? rootDir;
  function runsAt(fileName: string): string {
    const relative = path.relative(rootDir, fileName);
    if (!SOURCE_EXTENSION.test(fileName)) {
      return /^\.\.|node_modules/.test(relative) ? path.resolve(fileName) : path.join(folder, relative);
    }
    const jsx = options.jsx === ts.JsxEmit.Preserve ? '$2' : '';
    return path.join(folder, relative).replace(/\.([cm]?)[jt]s(x?)$/, `.$1js${jsx}`);
  }
  const facades = new Map<string, string>();
  return {
    ...generatedFiles(folder, 'program'),
    runsAt,
    facadeOf(fileName) {
      if (SOURCE_EXTENSION.test(fileName)) return undefined;
      if (!facades.has(fileName))
        facades.set(fileName, path.join(folder, `program.superscalar-${facades.size}.mjs`));
      return facades.get(fileName);
    },
  };
}

/** Those of declarations come from emitting them, which saves doing that twice. */
function typeProblems(program: ts.Program): ts.Diagnostic[] {
  return [
    ...program.getConfigFileParsingDiagnostics(),
    ...program.getOptionsDiagnostics(),
    ...program.getSyntacticDiagnostics(),
    ...program.getGlobalDiagnostics(),
    ...program.getSemanticDiagnostics(),
  ];
}

function typeErrors(problems: readonly ts.Diagnostic[], { file }: Project): Diagnostic[] {
  return ts
    .sortAndDeduplicateDiagnostics(problems)
    .filter(({ category }) => category === ts.DiagnosticCategory.Error)
    .map((problem) => typeError(placeOf(problem, file), problem.code, textOf(problem)));
}
