// Parsing and binding declarations would be most of a small build, and the analysis looks at few of them. So some are
// left out of the program, and are loaded when the checker follows an import into them.
import { ts } from '../typescript.js';
import { fileOfBuiltIn, isNodeTypes, NODE_TYPES_INDEX } from './node-types.js';
import { DECLARATIONS, isInstalled, isRelative, type Resolver } from './resolver.js';

/** The parts of TypeScript that this needs, and that its declarations leave out. */
interface CheckerHost extends ts.Program {
  getResolvedModule(
    importer: ts.SourceFile,
    specifier: string,
    mode: ts.ResolutionMode,
  ): ts.ResolvedModuleWithFailedLookupLocations | undefined;
}
const internal = ts as unknown as {
  createTypeChecker(host: CheckerHost): ts.TypeChecker;
  bindSourceFile(file: ts.SourceFile, options: ts.CompilerOptions): void;
};

/**
 * Whether an import is left for later. A deferred file adds nothing to the globals or to other modules. Packages do that
 * in their entry files, in files that are imported for it, and all over DefinitelyTyped, so those are never deferred.
 */
export function isDeferred({ text, parent }: ts.StringLiteralLike, importer: string): boolean {
  if (isNodeTypes(importer)) return true;
  if (!DECLARATIONS.test(importer) || !isInstalled(importer) || importer.includes('/@types/')) return false;
  // TypeScript has set the parents of imports, but not that of the name in `declare module`.
  const augments = parent === undefined || ts.isModuleDeclaration(parent);
  return isRelative(text) && !augments && !(ts.isImportDeclaration(parent) && !parent.importClause);
}

/** Gives the program a checker that loads the deferred declarations as it needs them. */
export function loadingDeferred(program: ts.Program, host: ts.CompilerHost, resolver: Resolver): ts.Program {
  const eager = program as CheckerHost;
  const options = program.getCompilerOptions();
  /** By file name, or by `FILE#NAME.d.ts` for a module that a file declares by name. */
  const loaded = new Map<string, ts.SourceFile | undefined>();

  function load(fileName: string): ts.SourceFile | undefined {
    const file = eager.getSourceFile(fileName) ?? host.getSourceFile(fileName, ts.ScriptTarget.ESNext);
    if (file === undefined || eager.getSourceFile(fileName)) return file;
    const path = host.getCanonicalFileName(fileName);
    Object.assign(file, { path, resolvedPath: path, originalFileName: fileName });
    internal.bindSourceFile(file, options);
    return file;
  }

  /** The checker takes the symbol of the file for that of the module. */
  function declaredIn(fileName: string, name: string): ts.SourceFile | undefined {
    const file = load(fileName) as (ts.SourceFile & { locals: Map<string, ts.Symbol> }) | undefined;
    return file && Object.create(file, { symbol: { value: file.locals.get(`"${name}"`) } });
  }

  function resolveDeferred(specifier: string, importer: ts.SourceFile): ts.ResolvedModuleFull | undefined {
    const builtIn = eager.getSourceFile(NODE_TYPES_INDEX) && fileOfBuiltIn(specifier);
    if (builtIn) {
      const resolvedFileName = `${builtIn}#${specifier}.d.ts`;
      if (!loaded.has(resolvedFileName)) loaded.set(resolvedFileName, declaredIn(builtIn, specifier));
      return { resolvedFileName, extension: ts.Extension.Dts };
    }
    const { resolvedModule } = resolver.forTypes(specifier, importer.fileName);
    const fileName = resolvedModule?.resolvedFileName;
    if (fileName === undefined) return undefined;
    if (DECLARATIONS.test(fileName) && !loaded.has(fileName)) loaded.set(fileName, load(fileName));
    return resolvedModule;
  }

  const answers = new Map<string, ts.ResolvedModuleWithFailedLookupLocations>();
  let checker: ts.TypeChecker | undefined;
  const forChecker: CheckerHost = {
    ...eager,
    getSourceFile: (fileName) => loaded.get(fileName) ?? eager.getSourceFile(fileName),
    getResolvedModule(importer, specifier, mode) {
      const known = eager.getResolvedModule(importer, specifier, mode);
      const target = known?.resolvedModule?.resolvedFileName;
      // A package with the name of a built-in module does not hide it.
      if (target && eager.getSourceFile(target) && fileOfBuiltIn(specifier) === undefined) return known;
      const key = `${importer.fileName}\0${specifier}`;
      if (!answers.has(key)) answers.set(key, { resolvedModule: resolveDeferred(specifier, importer) });
      return answers.get(key);
    },
  };
  program.getTypeChecker = () => (checker ??= internal.createTypeChecker(forChecker));
  return program;
}
