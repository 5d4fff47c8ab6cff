import path from 'node:path';
import type MagicString from 'magic-string';
import { badTsconfig, hasErrors, typeError } from '../diagnostics/catalogue.js';
import type { Diagnostic } from '../types.js';
import { ts } from '../typescript.js';
import type { Build, CheckReport } from './build.js';
import { chainMaps, emitCompanions, emitGenerated, mapOfEdits } from './emit.js';
import { createHost } from './host.js';
import { BuildInputs } from './inputs.js';
import { ProgramLayout } from './layout.js';
import { loadModules, type LoadedProgram } from './load.js';
import { type OutputFile, validateOutputs, withMapFile } from './output.js';
import { generatedFiles, type OutputPlacement } from './placement.js';
import { openProject, type Project } from './project-config.js';
import { isRelative, SOURCE_EXTENSION } from './resolver.js';
import { analyse, emitProgram, type Language } from './translate.js';
import { type ModuleFormat, projectSemanticsOf } from './transpile.js';
import { placeOf, textOf } from './tsconfig.js';

/** TypeScript's `EmitOnly.Js`, which `emit` takes although its public type is a boolean. */
const ONLY_CODE = 0 as unknown as boolean;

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

/** Whether the project's checker knows all that the analysis asks, which saves making a second. */
function hasFullTypes({ options, program, sources }: Project): boolean {
  const isStrict = [options.strictNullChecks, options.noImplicitAny].every(
    (flag) => flag ?? options.strict ?? true,
  );
  return (
    isStrict &&
    !options.noCheck &&
    program.getSourceFiles().some(({ fileName }) => fileName.endsWith('/@types/node/globals.d.ts')) &&
    sources.every(
      (file) =>
        /tsx?$/.test(file.fileName) &&
        ts.isExternalModule(file) &&
        !/@ts-(nocheck|ignore|expect-error)/.test(file.text),
    )
  );
}

function loadProject(
  { file, problems, options, program, sources, rootDir }: Project,
  inputs: BuildInputs,
  checked?: ts.Program,
): LoadedProgram {
  const formats = new Map(sources.map((source) => [source.fileName, formatOf(source, options)]));
  const roots = [...program.getRootFileNames(), ...formats.keys()];
  const sourceOf = (output: string): string => {
    const relative = path.relative(options.outDir ?? rootDir, output);
    const stem = path.join(rootDir, relative).replace(/jsx?$/, '');
    return (
      ['ts', 'tsx', 'js', 'jsx']
        .map((end) => stem + end)
        .find((name) => formats.has(name) && !relative.startsWith('..')) ?? output
    );
  };
  const semantics = projectSemanticsOf(options);
  const recipe = { roots, options, semantics, formats, sourceOf, isBuilt: true };
  let loaded = loadModules({ ...recipe, checked }, inputs);
  // The project's checker follows `types`, `paths` and the tsconfig's conditions, which Node does not.
  if (checked && !agreesWithNode(loaded)) loaded = loadModules(recipe, inputs);
  const wrong = [...problems, ...program.getOptionsDiagnostics()].map((each) =>
    badTsconfig(placeOf(each, file), textOf(each)),
  );
  return { ...loaded, diagnostics: [...wrong, ...loaded.diagnostics] };
}

/** Whether the checker takes each import for the file that runs, as far as the program's own files go. */
function agreesWithNode({ program, files, modules, resolver }: LoadedProgram): boolean {
  const checker = program.getTypeChecker();
  return files.every((file) =>
    (file as unknown as { imports: ts.StringLiteralLike[] }).imports.every((literal) => {
      if (isRelative(literal.text) || literal.pos < 0) return true;
      const seen = checker.getSymbolAtLocation(literal)?.valueDeclaration?.getSourceFile().fileName;
      const run = resolver.ownFile(literal.text, file.fileName);
      return seen === run || ![seen, run].some((name) => name !== undefined && modules.has(name));
    }),
  );
}

function formatOf(
  { fileName, impliedNodeFormat }: ts.SourceFile,
  { module }: ts.CompilerOptions,
): ModuleFormat {
  const { CommonJS, Node16, NodeNext, ESNext } = ts.ModuleKind;
  const followsNode =
    /\.[cm][jt]s$/.test(fileName) || (module !== undefined && module >= Node16 && module <= NodeNext);
  return (followsNode ? impliedNodeFormat !== ESNext : module === CommonJS) ? 'commonjs' : 'module';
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

function emitFiles(program: ts.Program, only: ts.SourceFile | undefined, part: 'code' | 'declarations') {
  const outputs: OutputFile[] = [];
  const write: ts.WriteFileCallback = (fileName, text, withBom) => {
    // A record of an incremental build would make a later `tsc` take our output for its own.
    if (!fileName.endsWith('.tsbuildinfo'))
      outputs.push({ path: path.resolve(fileName), text: withBom ? `\uFEFF${text}` : text });
  };
  const { diagnostics } = program.emit(only, write, undefined, part === 'code' ? ONLY_CODE : true);
  return { outputs, problems: diagnostics };
}

/** The JavaScript of the edited files, with maps that lead back to the text that the user wrote. */
function emitEdited(
  project: Project,
  edits: ReadonlyMap<string, MagicString>,
  inputs: BuildInputs,
): OutputFile[] {
  if (edits.size === 0 || project.options.emitDeclarationOnly) return [];
  const hasConstEnums = project.program.getSourceFiles().some(({ text }) => /\bconst\s+enum\b/.test(text));
  const options = {
    ...project.options,
    declaration: false,
    declarationMap: false,
    composite: false,
    noCheck: true,
    // Otherwise the emitter works out the type before every dot, in case it is a const enum.
    isolatedModules: project.options.isolatedModules || !hasConstEnums,
  };
  const host = createHost(inputs, project.variant);
  const program = ts.createProgram({
    rootNames: project.program.getRootFileNames(),
    projectReferences: project.program.getProjectReferences(),
    options,
    oldProgram: project.program,
    host: {
      ...host,
      getSourceFile(fileName, settings) {
        const text = edits.get(fileName)?.toString();
        return text === undefined
          ? project.program.getSourceFile(fileName)
          : ts.createSourceFile(fileName, text, settings);
      },
    },
  });
  return [...edits].flatMap(([fileName, edited]) =>
    emitFiles(program, program.getSourceFile(fileName), 'code').outputs.map(({ path: file, text }) => {
      if (file.endsWith('.map')) return { path: file, text: leadBack(text, edited) };
      const inline = /(?<=\/\/# sourceMappingURL=data:application\/json;base64,)\S+(?=\s*$)/;
      const rewrite = (data: string): string =>
        Buffer.from(leadBack(Buffer.from(data, 'base64').toString(), edited)).toString('base64');
      return { path: file, text: options.inlineSourceMap ? text.replace(inline, rewrite) : text };
    }),
  );
}

function leadBack(json: string, edits: MagicString): string {
  const map = JSON.parse(json) as { sourcesContent?: string[] };
  const { mappings, names } = chainMaps([json, mapOfEdits(edits)]);
  return JSON.stringify({ ...map, names, mappings, sourcesContent: map.sourcesContent && [edits.original] });
}
