// A project's files as Node will run them, which is what the analysis must see.
import path from 'node:path';
import { badTsconfig } from '../diagnostics/catalogue.js';
import { ts } from '../typescript.js';
import type { BuildInputs } from './inputs.js';
import { loadModules, type LoadedProgram } from './load.js';
import type { Project } from './project-config.js';
import { isRelative } from './resolver.js';
import { type ModuleFormat, projectSemanticsOf } from './transpile.js';
import { placeOf, textOf } from './tsconfig.js';

/** Whether the project's checker knows all that the analysis asks, which saves making a second. */
export function hasFullTypes({ options, program, sources }: Project): boolean {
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

export function loadProject(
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
