import { existsSync } from 'node:fs';
import path from 'node:path';
import type { BuildLayout } from '../types.js';
import type { ts } from '../typescript.js';
import type { ConditionalImports } from './conditional-imports.js';
import type { LoadedProgram } from './load.js';
import type { OutputPlacement } from './placement.js';
import {
  absoluteSpecifier,
  isSeenAlike,
  relativeSpecifier,
  runtimeSpecifier,
  supportName,
} from './specifiers.js';
import type { ModuleReference } from './transpile.js';

/** Names every module from where its importer runs, and notes the extra files that those names need. */
export class ProgramLayout implements BuildLayout {
  readonly runtimeSpecifier: string;
  readonly taskModuleSpecifier: string;
  readonly semantics: ts.CompilerOptions;
  readonly inlinesConstEnums: boolean;
  readonly jsonFiles = new Set<string>();
  /** From the path of each facade to the file that it stands for. */
  readonly facades = new Map<string, string>();

  constructor(
    private readonly sources: LoadedProgram,
    readonly placement: OutputPlacement,
    /** Given if the program may run under other conditions, and its imports are rewritten. */
    readonly imports?: ConditionalImports,
  ) {
    this.semantics = sources.semantics;
    this.inlinesConstEnums = sources.inlinesConstEnums;
    this.runtimeSpecifier = runtimeSpecifier(path.dirname(placement.link));
    this.taskModuleSpecifier = relativeSpecifier(placement.link, placement.taskModule, 'import');
  }

  get assumedConditions(): Readonly<Record<string, boolean>> {
    return this.sources.assumedConditions;
  }

  get isLibrary(): boolean {
    return this.sources.isProject;
  }

  isCommonJs(file: ts.SourceFile): boolean {
    return this.sources.modules.get(file.fileName)?.format === 'commonjs';
  }

  ownFile(file: ts.SourceFile, specifier: string): string | undefined {
    return this.sources.resolver.ownFile(specifier, file.fileName);
  }

  linkSpecifier(file: ts.SourceFile): string {
    const by = this.isCommonJs(file) ? 'require' : 'import';
    return relativeSpecifier(this.placement.runsAt(file.fileName), this.placement.link, by);
  }

  /** For a CommonJS file, this is for a `require` made from its `moduleUrl`. */
  externalSpecifier(file: ts.SourceFile, specifier: string): string {
    return this.isCommonJs(file)
      ? this.rename(file, specifier, 'require', this.placement.runsAt(file.fileName))
      : this.rename(file, specifier, 'import', this.placement.taskModule);
  }

  moduleUrl(file: ts.SourceFile): string {
    return relativeSpecifier(this.placement.taskModule, this.placement.runsAt(file.fileName), 'import');
  }

  /** How the module at `from` names what `file` calls `specifier`. */
  rename(file: ts.SourceFile, specifier: string, by: ModuleReference['by'], from: string): string {
    const { resolver, workflow } = this.sources;
    const source = file.fileName;
    const part = source === workflow?.moduleName ? supportName(specifier) : undefined;
    if (part !== undefined) return runtimeSpecifier(path.dirname(from), part);
    const own = resolver.ownFile(specifier, source, by);
    if (own === undefined && this.#keepsName(specifier, source, from)) return specifier;
    const behind =
      own === undefined ? resolver.maps.packageBehind(specifier, path.dirname(source)) : undefined;
    if (behind !== undefined) return this.rename(file, behind, by, from);
    const conditional = this.#conditionalName(specifier, source, by, own !== undefined);
    if (conditional !== undefined) return conditional;
    if (own === undefined) return absoluteSpecifier(specifier, source, by);
    return relativeSpecifier(from, this.#placeOf(own, by), by);
  }

  #keepsName(specifier: string, source: string, from: string): boolean {
    if (isSeenAlike(specifier, source, from)) return true;
    // The folder of one program may get a package.json of its own.
    if (this.imports !== undefined) return false;
    const { maps } = this.sources.resolver;
    const [here, there] = [source, from].map((file) => maps.scopeOf(path.dirname(file)));
    return specifier.startsWith('#') && here === there;
  }

  #conditionalName(
    specifier: string,
    source: string,
    by: ModuleReference['by'],
    isOwn: boolean,
  ): string | undefined {
    const { resolver, modules } = this.sources;
    const choice = this.imports && resolver.choiceFor(specifier, source, by);
    if (!choice || typeof choice === 'string') return undefined;
    const name = isOwn ? undefined : this.imports.nameOfPackage(specifier, source);
    return (
      name ??
      this.imports.nameOf(choice, (outcome) =>
        modules.has(outcome) || (outcome.endsWith('.json') && existsSync(outcome))
          ? this.#placeOf(outcome, by)
          : undefined,
      )
    );
  }

  /** What stands for one of the program's files when it runs. */
  #placeOf(own: string, by: ModuleReference['by']): string {
    if (own.endsWith('.json')) this.jsonFiles.add(own);
    const facade = by === 'import' ? this.placement.facadeOf(own) : undefined;
    if (facade !== undefined) this.facades.set(facade, own);
    return facade ?? this.placement.runsAt(own);
  }
}
