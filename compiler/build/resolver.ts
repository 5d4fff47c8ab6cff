import { isBuiltin } from 'node:module';
import path from 'node:path';
import { unescape } from 'node:querystring';
import { ts } from 'ts-morph';

export const SOURCE_EXTENSION = /(?<!\.d)\.([cm]?[jt]s|[jt]sx)$/;

export function isRelative(specifier: string): boolean {
  return /^\.\.?(\/|$)/.test(specifier) || path.isAbsolute(specifier);
}

function isInstalled(file: string): boolean {
  return /[\\/]node_modules[\\/]/.test(file);
}

/** Resolves module names as `tsx` does, and tells the program's own files from packages. */
export class Resolver {
  private readonly cache: ts.ModuleResolutionCache;

  constructor(
    private readonly options: ts.CompilerOptions,
    private readonly host: ts.CompilerHost,
    private readonly compiles: (fileName: string) => boolean,
    private readonly isOpaque: (specifier: string, importer: string) => boolean,
  ) {
    this.cache = ts.createModuleResolutionCache(
      process.cwd(),
      (name) => host.getCanonicalFileName(name),
      options,
    );
  }

  /** For the type checker, which must see the file that runs wherever we compile that. */
  forTypes(specifier: string, importer: string): ts.ResolvedModuleWithFailedLookupLocations {
    if (this.isOpaque(specifier, importer)) return { resolvedModule: undefined };
    const { options, host, cache } = this;
    const find = (name: string): ts.ResolvedModuleFull | undefined =>
      ts.resolveModuleName(name, importer, options, host, cache).resolvedModule;
    // To an ES module, a relative name is a URL.
    const resolved = find(specifier) ?? find(unescape(specifier));
    if (!resolved) return { resolvedModule: undefined };
    const isCode = SOURCE_EXTENSION.test(resolved.resolvedFileName);
    const isPackage = isRelative(specifier)
      ? isInstalled(specifier)
      : resolved.isExternalLibraryImport === true;
    // A linked workspace package that offers only TypeScript has to be compiled with the program.
    const isLinkedSource =
      isCode && /tsx?$/.test(resolved.extension) && !isInstalled(resolved.resolvedFileName);
    if (isPackage && !isLinkedSource) return { resolvedModule: resolved };

    const script = resolved.resolvedFileName.replace(/\.d\.([cm]?)ts$/, '.$1js');
    const file = host.fileExists(script) ? script : resolved.resolvedFileName;
    const resolvedFileName = (host.realpath?.(file) ?? file).replaceAll(path.sep, '/');
    const extension = file === script ? path.extname(file) : resolved.extension;
    return { resolvedModule: { resolvedFileName, extension, isExternalLibraryImport: false } };
  }

  /** The source or JSON file that the name stands for, if that is part of the program. */
  ownFile(specifier: string, importer: string): string | undefined {
    if (isBuiltin(specifier)) return undefined;
    const resolved = this.forTypes(specifier, importer).resolvedModule;
    if (!resolved) return undefined;
    const file = resolved.resolvedFileName;
    const isOwn = file.endsWith('.json') || (!resolved.isExternalLibraryImport && this.compiles(file));
    return isOwn ? file : undefined;
  }
}
