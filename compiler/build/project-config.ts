import { readdirSync } from 'node:fs';
import path from 'node:path';
import { Failure } from '../diagnostics/failure.js';
import { displayPath } from '../diagnostics/format.js';
import { ts } from '../typescript.js';
import { createHost } from './host.js';
import type { BuildInputs } from './inputs.js';
import { realFolder } from './placement.js';
import { SOURCE_EXTENSION } from './resolver.js';
import { installedPackage } from './specifiers.js';
import { readTsconfig } from './tsconfig.js';

/** A tsconfig's program as `tsc` sees it. */
export interface Project {
  readonly file: ts.SourceFile;
  readonly problems: readonly ts.Diagnostic[];
  readonly options: ts.CompilerOptions;
  readonly program: ts.Program;
  /** The files that become JavaScript. */
  readonly sources: readonly ts.SourceFile[];
  readonly rootDir: string;
  /** See `createHost`. */
  readonly variant: string;
}

const UNSUPPORTED_MODULES = [ts.ModuleKind.AMD, ts.ModuleKind.UMD, ts.ModuleKind.System];

/** Takes a tsconfig file or its folder. */
export function openProject(tsconfig: string, outDir: string | undefined, inputs: BuildInputs): Project {
  const given = inputs.realPath(path.resolve(tsconfig));
  const fileName = (inputs.isDirectory(given) ? path.join(given, 'tsconfig.json') : given).replaceAll(
    path.sep,
    '/',
  );
  const folder = path.dirname(fileName);
  const { file, parsed, problems } = readTsconfig(fileName, createHost(inputs, 'tsconfig'));
  const isVersion5 = majorVersionIn(folder, inputs) < 6;
  // Options have hidden properties, which a copy would lose.
  const { options } = parsed;
  if (isVersion5) applyDefaultsOfVersion5(options);
  if (outDir !== undefined) options.outDir = realFolder(outDir);
  Object.assign(options, { ignoreDeprecations: '6.0', noEmitOnError: false });
  if (options.outFile !== undefined || UNSUPPORTED_MODULES.some((kind) => kind === options.module)) {
    throw new Failure(
      `${displayPath(fileName)} asks for output that Node.js cannot load.`,
      'Remove "outFile", and set "module" to NodeNext, CommonJS or ESNext.',
    );
  }
  for (const wildcard of Object.keys(parsed.wildcardDirectories ?? {}))
    observeFolders(wildcard, options, inputs);

  const variant = JSON.stringify(options);
  const host = createHost(inputs, variant, undefined, false);
  const { fileNames: rootNames, projectReferences } = parsed;
  const create = (): ts.Program => ts.createProgram({ rootNames, options, host, projectReferences });
  let program = create();
  const sources = program
    .getSourceFiles()
    .filter((each) => SOURCE_EXTENSION.test(each.fileName) && !program.isSourceFileFromExternalLibrary(each));
  if (
    options.rootDir === undefined &&
    options.outDir !== undefined &&
    !options.composite &&
    sources.length > 0
  ) {
    // As in TypeScript 5. Later versions ask for the option wherever this differs from their default.
    const emitted = program
      .getSourceFiles()
      .filter((each) => !each.isDeclarationFile && !program.isSourceFileFromExternalLibrary(each));
    options.rootDir = emitted.map((each) => path.posix.dirname(each.fileName)).reduce(commonFolder);
    program = create();
  }
  return { file, problems, options, program, sources, rootDir: options.rootDir ?? folder, variant };
}

function commonFolder(a: string, b: string): string {
  const parent = path.posix.dirname(a);
  return `${b}/`.startsWith(`${a}/`) || parent === a ? a : commonFolder(parent, b);
}

/** The project's own TypeScript decides what the options that its tsconfig leaves out mean. */
function majorVersionIn(folder: string, inputs: BuildInputs): number {
  const installed = installedPackage('typescript', folder);
  if (installed === undefined) return Number.parseInt(ts.version);
  const manifest = path.join(installed, 'package.json');
  inputs.willRead(manifest);
  return Number.parseInt(
    (JSON.parse(ts.sys.readFile(manifest) ?? '{}') as { version?: string }).version ?? ts.version,
  );
}

function applyDefaultsOfVersion5(options: ts.CompilerOptions): void {
  const { CommonJS, ES2015, Node16, NodeNext } = ts.ModuleKind;
  const isModern = options.module !== undefined && options.module >= Node16;
  if (options.module === NodeNext) options.target ??= ts.ScriptTarget.ESNext;
  options.target ??=
    isModern && options.module !== ts.ModuleKind.Preserve ? ts.ScriptTarget.ES2022 : ts.ScriptTarget.ES5;
  options.module ??= options.target === ts.ScriptTarget.ES5 ? CommonJS : ES2015;
  if (options.module === CommonJS) options.moduleResolution ??= ts.ModuleResolutionKind.Node10;
  options.strict ??= false;
  options.alwaysStrict ??= options.strict;
  options.esModuleInterop ??= isModern;
  options.allowSyntheticDefaultImports ??=
    options.esModuleInterop || options.moduleResolution === ts.ModuleResolutionKind.Bundler;
  options.noUncheckedSideEffectImports ??= false;
  options.types ??= ['*'];
}

/** A new file in one of these may join the project. */
function observeFolders(folder: string, options: ts.CompilerOptions, inputs: BuildInputs): void {
  if (!inputs.isDirectory(folder) || (options.outDir && path.relative(folder, options.outDir) === '')) return;
  inputs.willList(folder);
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const isSearched = entry.isDirectory() && entry.name !== 'node_modules' && !entry.name.startsWith('.');
    if (isSearched) observeFolders(path.join(folder, entry.name), options, inputs);
  }
}
