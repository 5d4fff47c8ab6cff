import { isPackage, packageOf, type ExternalImport } from '../../analysis/symbols.js';
import type { BuildLayout } from '../../types.js';
import { ts } from '../../typescript.js';
import type { ImportCall, ImportedValue, RequireCall } from '../code.js';
import type { ModulePart } from './part.js';
import type { SidePlanner } from './side.js';
import type { ImpliedImport, RootPlan, SidePlan } from './types.js';

/** The support of workflows is part of the runtime, whose own state is never compared. */
export function namesPackage(specifier: string): boolean {
  return (
    !/^superscalar\/(gel|gricol)$/.test(specifier) && isPackage({ module: packageOf(specifier), path: [] })
  );
}

export function planRoot(id: number, imported: ExternalImport | undefined, layout: BuildLayout): RootPlan {
  const isMadeUp =
    imported?.name === '*' && layout.isCommonJs(imported.file) && layout.semantics.esModuleInterop !== false;
  return { id, isMadeUp };
}

/** How one side of the task module loads packages and built-in modules. */
export class Imports {
  readonly #side: SidePlanner;
  readonly #modules = new Set<ts.SourceFile>();
  readonly #implied = new Map<string, { id: number; part: ModulePart<ImpliedImport> }>();
  #bare: ExternalImport[] | undefined;

  constructor(side: SidePlanner) {
    this.#side = side;
  }

  /** The number of a file whose `import.meta` or `require` is needed. */
  moduleOf(file: ts.SourceFile): number {
    this.#modules.add(file);
    return this.#side.numbers.files.of(file);
  }

  requireOf(file: ts.SourceFile, written: string): RequireCall {
    const { layout } = this.#side;
    const specifier = layout.isCommonJs(file) ? layout.externalSpecifier(file, written) : written;
    return { kind: 'require', module: this.moduleOf(file), specifier };
  }

  importOf(file: ts.SourceFile, written: string): ImportCall {
    return { kind: 'import', specifier: this.#side.layout.externalSpecifier(file, written) };
  }

  valueOf({ file, specifier, name }: ExternalImport): ImportedValue {
    const { layout } = this.#side;
    const isRequired = layout.isCommonJs(file) || name === '=';
    const source = isRequired ? this.requireOf(file, specifier) : this.importOf(file, specifier);
    return { kind: 'imported', source, name, interoperates: layout.semantics.esModuleInterop !== false };
  }

  /** An import that is not in the source: `element` implies that of the automatic JSX runtime. */
  imply(imported: ExternalImport, element: ts.Node): { id: number; part: ModulePart } {
    const key = JSON.stringify([imported.file.fileName, imported.specifier, imported.name]);
    if (!this.#implied.has(key)) {
      const { numbers, layout } = this.#side;
      const part = this.#side.later(element, ({ part }): ImpliedImport => {
        part.stateRoots.add(imported);
        return {
          value: this.valueOf(imported),
          root: planRoot(numbers.roots.of(imported), imported, layout),
        };
      });
      part.implied = imported;
      this.#implied.set(key, { id: this.#implied.size, part });
    }
    return this.#implied.get(key)!;
  }

  /** A package that is imported for its effect alone is a setting too. */
  bare(): readonly ExternalImport[] {
    const { symbols } = this.#side.analysis;
    return (this.#bare ??= symbols.files.flatMap((file) =>
      file.statements.flatMap((statement) => {
        const isBare = ts.isImportDeclaration(statement) && statement.importClause === undefined;
        const specifier = isBare ? (statement.moduleSpecifier as ts.StringLiteral) : undefined;
        return specifier && symbols.isExternal(specifier)
          ? [{ file, specifier: specifier.text, name: '*' }]
          : [];
      }),
    ));
  }

  implied(): ImpliedImport[] {
    return [...this.#implied.values()].map(({ part }) => part.content);
  }

  modules(): SidePlan['modules'] {
    const { numbers, layout } = this.#side;
    return [...this.#modules].map((file) => ({ id: numbers.files.of(file), url: layout.moduleUrl(file) }));
  }
}
