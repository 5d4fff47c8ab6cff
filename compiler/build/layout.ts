import type { ts } from 'ts-morph';
import type { Layout } from '../types.js';
import type { Sources } from './load.js';
import type { Placement } from './placement.js';
import { packageSpecifier, relativeSpecifier, runtimeSpecifier, supportName } from './specifiers.js';
import type { Reference } from './transpile.js';
import path from 'node:path';

/** Names every module from where its importer runs, and notes the extra files that those names need. */
export class ProgramLayout implements Layout {
  readonly runtimeSpecifier: string;
  readonly taskModuleSpecifier: string;
  readonly semantics: ts.CompilerOptions;
  readonly inlinesConstEnums: boolean;
  readonly jsonFiles = new Set<string>();
  /** From the path of each facade to the file that it stands for. */
  readonly facades = new Map<string, string>();

  constructor(
    private readonly sources: Sources,
    readonly placement: Placement,
  ) {
    this.semantics = sources.semantics;
    this.inlinesConstEnums = sources.inlinesConstEnums;
    this.runtimeSpecifier = runtimeSpecifier(path.dirname(placement.link));
    this.taskModuleSpecifier = relativeSpecifier(placement.link, placement.taskModule, 'import');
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
  rename(file: ts.SourceFile, specifier: string, by: Reference['by'], from: string): string {
    const part = file.fileName === this.sources.workflow?.moduleName ? supportName(specifier) : undefined;
    if (part !== undefined) return runtimeSpecifier(path.dirname(from), part);
    const own = this.sources.resolver.ownFile(specifier, file.fileName);
    if (own === undefined) return packageSpecifier(specifier, file.fileName, from, by);
    if (own.endsWith('.json')) this.jsonFiles.add(own);
    const facade = by === 'import' ? this.placement.facadeOf(own) : undefined;
    if (facade !== undefined) this.facades.set(facade, own);
    return relativeSpecifier(from, facade ?? this.placement.runsAt(own), by);
  }
}
