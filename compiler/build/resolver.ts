import { isBuiltin } from 'node:module';
import path from 'node:path';
import { unescape } from 'node:querystring';
import { activeConditions } from '../../runtime/node-flags.js';
import { ts } from '../typescript.js';
import { type ConditionalTarget, explore, PackageMaps } from './package-maps.js';
import type { ModuleReference } from './transpile.js';

export const SOURCE_EXTENSION = /(?<!\.d)\.([cm]?[jt]s|[jt]sx)$/;
export const DECLARATIONS = /\.d\.[cm]?ts$/;
const TYPESCRIPT = /(?<!\.d)\.([cm]?ts|tsx)$/;

type By = ModuleReference['by'];

export function isRelative(specifier: string): boolean {
  return /^\.\.?(\/|$)/.test(specifier) || path.isAbsolute(specifier);
}

export function isInstalled(file: string): boolean {
  return /[\\/]node_modules[\\/]/.test(file);
}

/** What a resolver must know of the program. */
export interface ResolverOptions {
  compiles(fileName: string): boolean;
  /** Whether the name is kept from the type checker. */
  isOpaque(specifier: string, importer: string): boolean;
  /** What the file's import declarations become. */
  loadsBy(importer: string): By;
  /** For a project, whose emitted imports are resolved by Node alone: the source of an output. */
  readonly sourceOf?: ((output: string) => string) | undefined;
  /** Where a bundler has found the module, or null if it leaves that to Node. */
  readonly bundled?: ((specifier: string, importer: string) => string | null | undefined) | undefined;
}

/** Resolves module names as `tsx` does, and tells the program's own files from packages. */
export class Resolver {
  readonly maps: PackageMaps;
  readonly conditions = new Set(activeConditions());
  private readonly cache: ts.ModuleResolutionCache;

  constructor(
    private readonly options: ts.CompilerOptions,
    private readonly host: ts.CompilerHost,
    private readonly setting: ResolverOptions,
  ) {
    this.maps = new PackageMaps(host);
    this.cache = ts.createModuleResolutionCache(
      process.cwd(),
      (name) => host.getCanonicalFileName(name),
      options,
    );
  }

  /** For the type checker, which must see the file that runs wherever we compile that. */
  forTypes(specifier: string, importer: string, by?: By): ts.ResolvedModuleWithFailedLookupLocations {
    if (this.setting.isOpaque(specifier, importer)) return { resolvedModule: undefined };
    // Node's types declare its modules by name, and import each other hundreds of times.
    if (isBuiltin(specifier) && importer.endsWith('.d.ts')) return { resolvedModule: undefined };
    // To an ES module, a relative name is a URL.
    const typed = this.find(specifier, importer) ?? this.find(unescape(specifier), importer);
    const target = this.targetOf(specifier, importer, by, (name) => this.conditions.has(name));
    if (target !== null) {
      const own = this.ownFileAt(target, importer);
      if (own !== undefined) return { resolvedModule: asOwn(own) };
      return { resolvedModule: typed && { ...typed, isExternalLibraryImport: true } };
    }
    // Declarations mean other declarations, and not the scripts beside them.
    if (!typed || DECLARATIONS.test(importer)) return { resolvedModule: typed };
    const isPackage = isRelative(specifier) ? isInstalled(specifier) : typed.isExternalLibraryImport === true;
    const isLinkedSource = TYPESCRIPT.test(typed.resolvedFileName) && !isInstalled(typed.resolvedFileName);
    if (isPackage && !isLinkedSource) return { resolvedModule: typed };
    const file = this.codeFor(typed);
    return {
      resolvedModule: DECLARATIONS.test(file) ? { ...typed, resolvedFileName: file } : asOwn(file),
    };
  }

  /** The source or JSON file that the name stands for, if that is part of the program. */
  ownFile(specifier: string, importer: string, by?: By): string | undefined {
    if (isBuiltin(specifier)) return undefined;
    const resolved = this.forTypes(specifier, importer, by).resolvedModule;
    if (!resolved) return undefined;
    const file = resolved.resolvedFileName;
    const isOwn =
      file.endsWith('.json') || (!resolved.isExternalLibraryImport && this.setting.compiles(file));
    return isOwn ? file : undefined;
  }

  /** Where the name leads under every set of conditions. */
  choiceFor(specifier: string, importer: string, by = this.setting.loadsBy(importer)): ConditionalTarget {
    const fixed = new Map(
      Object.entries({ node: true, types: false, import: false, require: false, [by]: true }),
    );
    return explore((test) => this.targetOf(specifier, importer, by, test), fixed);
  }

  /** A linked package that offers only TypeScript has to be compiled with the program. Its JavaScript is a package's. */
  ownFileAt(target: string, importer: string): string | undefined {
    if (!path.isAbsolute(target) || !this.host.fileExists(target)) return undefined;
    if (target.endsWith('.json')) return target;
    if (!SOURCE_EXTENSION.test(target) || isInstalled(this.host.realpath!(target))) return undefined;
    const [here, there] = [importer, target].map((file) => this.maps.scopeOf(path.dirname(file)));
    return TYPESCRIPT.test(target) || here === there ? target : undefined;
  }

  /** The file that Node would load for a name that is not relative, unless the tsconfig maps that name. */
  private targetOf(
    specifier: string,
    importer: string,
    by = this.setting.loadsBy(importer),
    test: (condition: string) => boolean,
  ): string | null {
    const { sourceOf, bundled } = this.setting;
    if (isRelative(specifier) || isBuiltin(specifier)) return null;
    const found = bundled?.(specifier, importer);
    if (found !== undefined) return found === null ? specifier : this.realPath(found);
    if (sourceOf === undefined && this.isMapped(specifier, importer)) return null;
    const named = this.maps.resolve(specifier, path.dirname(importer), (name) => name === by || test(name));
    if (named === null || isBuiltin(named)) return named;
    const file = sourceOf?.(named) ?? named;
    const existing = [file, `${file}.js`].find((each) => this.host.fileExists(each));
    const source = existing === undefined ? this.find(file, importer) : undefined;
    return this.realPath(existing ?? (source ? this.codeFor(source) : named));
  }

  private isMapped(specifier: string, importer: string): boolean {
    const { paths = {}, baseUrl } = this.options;
    const matches = (pattern: string): boolean => {
      const [start, end] = pattern.split('*');
      return end === undefined ? specifier === start : specifier.startsWith(start) && specifier.endsWith(end);
    };
    if (!Object.keys(paths).some(matches) && (baseUrl === undefined || specifier.startsWith('#')))
      return false;
    return this.find(specifier, importer)?.isExternalLibraryImport === false;
  }

  private find(name: string, importer: string): ts.ResolvedModuleFull | undefined {
    return ts.resolveModuleName(name, importer, this.options, this.host, this.cache).resolvedModule;
  }

  /** The script beside a declaration file, if there is one. */
  private codeFor({ resolvedFileName }: ts.ResolvedModuleFull): string {
    const script = resolvedFileName.replace(/\.d\.([cm]?)ts$/, '.$1js');
    return this.realPath(this.host.fileExists(script) ? script : resolvedFileName);
  }

  private realPath(file: string): string {
    return (this.options.preserveSymlinks ? file : this.host.realpath!(file)).replaceAll(path.sep, '/');
  }
}

function asOwn(resolvedFileName: string): ts.ResolvedModuleFull {
  return { resolvedFileName, extension: path.extname(resolvedFileName), isExternalLibraryImport: false };
}
