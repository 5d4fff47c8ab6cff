import path from 'node:path';
import { activeConditions, preservesSymlinks } from '../../runtime/node-flags.js';
import { missingModule, syntaxError } from '../diagnostics/catalogue.js';
import { Failure } from '../diagnostics/failure.js';
import { displayPath } from '../diagnostics/format.js';
import { WorkflowFile } from '../frontends/workflow.js';
import type { Diagnostic, Reparse } from '../types.js';
import { ts } from '../typescript.js';
import { isDeferred, loadingDeferred } from './deferred.js';
import { declaredFormat, looksLikeCommonJs, needsEsModule } from './formats.js';
import { createHost } from './host.js';
import { likelyImports } from './imports.js';
import type { BuildInputs } from './inputs.js';
import { ownTypeRoot } from './own-package.js';
import { type ConditionalTarget, outcomesOf } from './package-maps.js';
import { isRelative, Resolver, type ResolverOptions, SOURCE_EXTENSION } from './resolver.js';
import { relativeSpecifier, supportName } from './specifiers.js';
import {
  type ModuleFormat,
  type ModuleReference,
  semanticsOf,
  transpile,
  type Transpiled,
} from './transpile.js';
import { fatalProblems, placeOf, readTsconfig, textOf } from './tsconfig.js';

export interface Module {
  readonly file: ts.SourceFile;
  readonly format: ModuleFormat;
  /** The names of the modules that it loads at run time, in that order. */
  readonly imports: readonly string[];
  readonly transpiled: Transpiled;
}

/** A program, parsed and not yet analysed. */
export interface LoadedProgram {
  readonly program: ts.Program;
  readonly reparse: Reparse;
  /** By file name, dependencies before their importers. */
  readonly modules: ReadonlyMap<string, Module>;
  /** Those that run under `assumedConditions`. The modules may also hold what other conditions would choose. */
  readonly files: readonly ts.SourceFile[];
  readonly assumedConditions: Readonly<Record<string, boolean>>;
  readonly resolver: Resolver;
  readonly semantics: ts.CompilerOptions;
  readonly isProject: boolean;
  readonly inlinesConstEnums: boolean;
  /** Syntax errors and missing files. */
  readonly diagnostics: readonly Diagnostic[];
  /** What the entry module was generated from, if it is not a file. */
  readonly workflow?: WorkflowFile;
}

/** Which files make up a program, and what they mean. */
export interface Recipe {
  readonly roots: readonly string[];
  /** Only those that resolve module names are used. */
  readonly options: ts.CompilerOptions;
  readonly semantics: ts.CompilerOptions;
  /** The files to compile and their formats, if a tsconfig decides that. */
  readonly formats?: ReadonlyMap<string, ModuleFormat>;
  /** A program with those files, whose types are as good as the ones that we would find. */
  readonly checked?: ts.Program | undefined;
  /** Given by a bundler, which takes any file with `import` or `export` for an ES module, whatever its package says. */
  readonly bundled?: ResolverOptions['bundled'];
  /** Whether the result is written out, to be run under any conditions. */
  readonly isBuilt?: boolean;
  readonly sourceOf?: ResolverOptions['sourceOf'];
  /** The packages of global types, if not Node's. */
  readonly types?: string[];
  /** A module that is not on the disk. */
  readonly generated?: { readonly fileName: string; readonly text: string };
}

/** Types serve the analysis only, so these options are ours and not the user's. */
const ANALYSIS: ts.CompilerOptions = {
  target: ts.ScriptTarget.ESNext,
  module: ts.ModuleKind.Preserve,
  moduleResolution: ts.ModuleResolutionKind.Bundler,
  moduleDetection: ts.ModuleDetectionKind.Force,
  lib: ['lib.esnext.d.ts'],
  jsx: ts.JsxEmit.Preserve,
  strict: true,
  allowJs: true,
  resolveJsonModule: true,
  allowImportingTsExtensions: true,
  noEmit: true,
};

/** The real path of a program that the user named, in TypeScript's spelling. */
export function findEntry(entry: string, inputs: BuildInputs): string {
  const file = path.resolve(entry);
  if (!inputs.isFile(file)) {
    const meant = ['.ts', '.mts', '.cts', '.js', `${path.sep}index.ts`].find((end) =>
      inputs.isFile(file + end),
    );
    const problem = inputs.isDirectory(file) ? 'is a folder' : 'does not exist';
    const fix = meant
      ? `Did you mean ${displayPath(file + meant)}?`
      : 'Give the path of the file that starts the program.';
    throw new Failure(`${displayPath(file)} ${problem}.`, fix);
  }
  const real = inputs.realPath(file).replaceAll(path.sep, '/');
  if (SOURCE_EXTENSION.test(real)) return real;
  throw new Failure(
    `${displayPath(file)} is not a TypeScript or JavaScript program.`,
    'Name a file that ends in .ts, .mts, .cts, .tsx or their JavaScript equivalents.',
  );
}

/** Loads a program or a workflow that the user named. `outDir` is where it will run, if not in place. */
export function loadProgram(
  entry: string,
  inputs: BuildInputs,
  outDir?: string,
): LoadedProgram & { entry: string } {
  const workflow = WorkflowFile.open(entry, inputs);
  if (!workflow) {
    const file = findEntry(entry, inputs);
    return { ...loadEntry(file, inputs, { isBuilt: outDir !== undefined }), entry: file };
  }
  const { moduleName: fileName } = workflow;
  const folder = path.dirname(fileName);
  const sibling = relativeSpecifier(path.join(outDir ?? folder, '_'), path.join(folder, '_'), 'import');
  const generated = { fileName, text: workflow.generate(sibling.slice(0, -1)) };
  const types = workflow.frontEnd.needsNoTypes ? [] : undefined;
  return { ...loadEntry(fileName, inputs, { generated, types }), entry: fileName, workflow };
}

/** Loads what `tsx` would run for an entry file, under the nearest tsconfig.json if there is one. */
export function loadEntry(
  entry: string,
  inputs: BuildInputs,
  changes: Partial<Recipe> = {},
  defaults: ts.CompilerOptions = {},
): LoadedProgram {
  const host = createHost(inputs, 'analysis');
  const configFile = ts.findConfigFile(path.dirname(entry), (file) => inputs.isFile(file));
  const config = configFile === undefined ? undefined : readTsconfig(configFile, host);
  const options = config?.parsed.options ?? {};
  const semantics = semanticsOf({ ...defaults, ...(config?.parsed.fileNames.includes(entry) && options) });
  const sources = loadModules({ roots: [entry], options, semantics, ...changes }, inputs);
  return { ...sources, diagnostics: [...(config ? fatalProblems(config) : []), ...sources.diagnostics] };
}

/** Loads the roots and every file of the program's own that they load at run time. */
export function loadModules(recipe: Recipe, inputs: BuildInputs): LoadedProgram {
  const { roots, semantics, formats, bundled, isBuilt, sourceOf, generated } = recipe;
  const isBundled = bundled !== undefined;
  const { paths, pathsBasePath, baseUrl, rootDirs, customConditions = [] } = recipe.options;
  const options = {
    ...ANALYSIS,
    paths,
    pathsBasePath,
    baseUrl,
    rootDirs,
    customConditions: [...activeConditions(), ...customConditions],
    preserveSymlinks: preservesSymlinks(),
    types: recipe.types ?? ['node'],
    typeRoots: [ownTypeRoot()],
  };
  const host = createHost(inputs, 'analysis', generated);
  const compiles = (fileName: string): boolean => formats?.has(fileName) ?? SOURCE_EXTENSION.test(fileName);
  const formatOf = (fileName: string): ModuleFormat | undefined =>
    isBundled ? undefined : (formats?.get(fileName) ?? declaredFormat(fileName, host));
  // Generated code is analysed alike wherever it lies, and whether or not our package is installed there.
  const isOpaque = (specifier: string, importer: string): boolean =>
    importer === generated?.fileName && supportName(specifier) !== undefined;
  const bySyntax = (file: ts.SourceFile): ModuleFormat => (looksLikeCommonJs(file) ? 'commonjs' : 'module');
  let undeclared: (file: ts.SourceFile) => ModuleFormat = isBundled ? bySyntax : () => 'commonjs';
  // The host keeps the form in which the program has asked for it.
  const parsed = (fileName: string) => host.getSourceFile(fileName, ts.ScriptTarget.Latest);
  const loadsBy = (importer: string): ModuleReference['by'] => {
    const file = compiles(importer) && !formatOf(importer) ? parsed(importer) : undefined;
    return (file ? undeclared(file) : formatOf(importer)) === 'module' ? 'import' : 'require';
  };
  const resolver = new Resolver(options, host, { compiles, isOpaque, loadsBy, sourceOf, bundled });
  host.resolveModuleNameLiterals = (literals, importer) =>
    literals.map((literal) =>
      isDeferred(literal, importer)
        ? { resolvedModule: undefined }
        : resolver.forTypes(literal.text, importer, loadedBy(literal.parent)),
    );

  const programOf = (rootNames: readonly string[], changes?: Partial<ts.CreateProgramOptions>): ts.Program =>
    loadingDeferred(ts.createProgram({ rootNames, options, host, ...changes }), host, resolver);
  // The checker's imports cover most files. Those that only a `require` reaches become further roots.
  let program = recipe.checked ?? programOf(roots);
  const parse = (fileName: string): ts.SourceFile => {
    if (!program.getSourceFile(fileName)) program = programOf([...program.getRootFileNames(), fileName]);
    const file = program.getSourceFile(fileName);
    if (!file) throw new Failure(`Cannot read ${displayPath(fileName)}.`, 'Check its permissions.');
    return file;
  };

  /** Adds the modules that `starts` load, and that are not among them yet. */
  function walk(starts: readonly string[], modules = new Map<string, Module>()): Map<string, Module> {
    const entered = new Set(modules.keys());
    const visit = (fileName: string | undefined): void => {
      if (fileName === undefined || !compiles(fileName) || entered.has(fileName)) return;
      entered.add(fileName);
      const file = parse(fileName);
      const format = formatOf(fileName) ?? undeclared(file);
      let transpiled: Transpiled | undefined;
      const translate = (): Transpiled => (transpiled ??= transpile(file.text, fileName, format, semantics));
      // TypeScript emits a project's files itself, and there the imports only decide their order.
      const loads = formats
        ? likelyImports(file).map((specifier) => ({ specifier, by: undefined }))
        : translate().references.map(({ literal, by }) => ({ specifier: literal.text, by }));
      for (const { specifier, by } of loads) {
        const own = resolver.ownFile(specifier, fileName, by);
        // Node chooses for itself among a package's files.
        if (isBuilt && (own !== undefined || specifier.startsWith('#')))
          choices.push({ importer: fileName, choice: resolver.choiceFor(specifier, fileName, by) });
        visit(own);
      }
      modules.set(fileName, {
        file,
        format,
        imports: loads.map(({ specifier }) => specifier),
        get transpiled() {
          return translate();
        },
      });
    };
    starts.forEach(visit);
    return modules;
  }

  const choices: { importer: string; choice: ConditionalTarget }[] = [];
  let modules = walk(roots);
  if (
    !isBundled &&
    [...modules.values()].some(({ file }) => !formatOf(file.fileName) && needsEsModule(file))
  ) {
    undeclared = bySyntax;
    // The conditions `import` and `require` have changed places.
    program = programOf(program.getRootFileNames());
    modules = walk(roots);
  }
  const diagnostics = [...modules.values()].flatMap((module) => [
    // Later errors in a file mostly follow from the first.
    ...program
      .getSyntacticDiagnostics(module.file)
      .slice(0, 1)
      .map((problem) => syntaxError(placeOf(problem, module.file), textOf(problem))),
    ...missingImports(module, resolver, inputs),
  ]);
  const files = [...modules.values()].map(({ file }) => file);

  const assumedConditions: Record<string, boolean> = {};
  // The list grows as the other outcomes are loaded.
  for (const { importer, choice } of choices) {
    const own = outcomesOf(choice).filter((outcome) => resolver.ownFileAt(outcome, importer));
    for (let fork = choice; own.length > 0 && fork !== null && typeof fork !== 'string';) {
      const isMet = (assumedConditions[fork.condition] = resolver.conditions.has(fork.condition));
      fork = isMet ? fork.met : fork.unmet;
    }
    walk(own, modules);
  }
  const { isolatedModules, verbatimModuleSyntax } = recipe.options;
  const isProject = formats !== undefined;
  const inlinesConstEnums = isProject && !isolatedModules && !verbatimModuleSyntax;
  const reparse: Reparse = (texts) => {
    const getSourceFile: typeof host.getSourceFile = (fileName, settings) =>
      texts.has(fileName)
        ? ts.createSourceFile(fileName, texts.get(fileName)!, settings, true)
        : host.getSourceFile(fileName, settings);
    const oldProgram = program === recipe.checked ? undefined : program;
    const rootNames = oldProgram?.getRootFileNames() ?? [...roots, ...modules.keys()];
    return programOf(rootNames, { host: { ...host, getSourceFile }, oldProgram });
  };
  return {
    program,
    reparse,
    modules,
    files,
    assumedConditions,
    resolver,
    semantics,
    isProject,
    inlinesConstEnums,
    diagnostics,
  };
}

/** How a call loads its module. A declaration's way depends on its file. */
function loadedBy(node: ts.Node | undefined): ModuleReference['by'] | undefined {
  if (node === undefined || !ts.isCallExpression(node)) return undefined;
  return node.expression.kind === ts.SyntaxKind.ImportKeyword ? 'import' : 'require';
}

/** Only declarations count: a `require()` or `import()` of a missing file may be caught by the program. */
function missingImports({ file, imports }: Module, resolver: Resolver, inputs: BuildInputs): Diagnostic[] {
  const loaded = new Set(imports);
  return file.statements.flatMap((statement) => {
    const isImport = ts.isImportDeclaration(statement) || ts.isExportDeclaration(statement);
    const literal = isImport ? statement.moduleSpecifier : undefined;
    if (!literal || !ts.isStringLiteral(literal) || !isRelative(literal.text) || !loaded.has(literal.text))
      return [];
    const { text } = literal;
    const exists =
      resolver.forTypes(text, file.fileName).resolvedModule ??
      inputs.isFile(path.resolve(path.dirname(file.fileName), text.replace(/[?#].*/, '')));
    return exists ? [] : [missingModule({ file, start: literal.getStart(), end: literal.end }, text)];
  });
}
