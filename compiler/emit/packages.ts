// The roots of a task's package state: the values through which its code reaches packages, on every thread.
import { ts } from 'ts-morph';
import type { TaskInfo } from '../../runtime/index.js';
import { isPackage, packageOf, type Import } from '../analysis/symbols.js';
import type { Layout } from '../types.js';
import type { Bundle } from './bundle.js';
import type { Insertions } from './insertions.js';
import type { Names } from './names.js';
import { Part, type Reach } from './part.js';

/** A top-level name, an import that is only implied, or an `import()`. */
export type StateRoot = ts.Symbol | Import | ts.CallExpression;

export function isPackageImport({ specifier }: Pick<Import, 'specifier'>): boolean {
  return isPackage({ module: packageOf(specifier), path: [] });
}

/** The parts that the task's own code reaches, without those that only make its `@local` variables. */
function usedParts(body: Part, reach: Reach, initialisers: readonly Part[]): Set<Part> {
  const used = new Set([body, ...[...reach.parts].filter(({ root }) => ts.isClassElement(root))]);
  for (const part of used) {
    for (const mention of part.mentions.keys())
      if (mention instanceof Part && !initialisers.includes(mention)) used.add(mention);
  }
  return used;
}

/** `tagged` are the variables and imports that `@local` names. */
export function planState(
  { body, reach, initialisers }: { body: Part; reach: Reach; initialisers: readonly Part[] },
  tagged: readonly ts.Symbol[],
  { analysis: { symbols }, names }: Bundle,
): Pick<TaskInfo, 'names' | 'packages' | 'locals'> {
  const moduleOf = (symbol: ts.Symbol): string | undefined => {
    const name = ts.getNameOfDeclaration(symbols.declarationOf(symbol));
    return name && symbols.foreign(name)?.module;
  };
  const localModules = new Set(tagged.filter((symbol) => !reach.variables.has(symbol)).map(moduleOf));
  const isLocal = (root: StateRoot): boolean => {
    if ('specifier' in root) return localModules.has(packageOf(root.specifier));
    const module = 'kind' in root ? symbols.foreign(root)?.module : moduleOf(root);
    return module !== undefined && localModules.has(module);
  };
  const roots = [
    ...new Set([...usedParts(body, reach, initialisers)].flatMap((part) => [...part.stateRoots])),
  ];
  const variables = tagged.filter((symbol) => reach.variables.has(symbol) && names.isShared(symbol));
  const numbers = (list: readonly StateRoot[]): number[] | undefined =>
    list.length > 0 ? list.map(names.roots.of) : undefined;
  const traits = new Set([...reach.parts].flatMap((part) => [...part.traits]));
  return {
    names: [...traits].flatMap((trait) => {
      if (trait.startsWith('name:')) return trait.slice('name:'.length);
      const module = trait.startsWith('module:') ? trait.slice('module:'.length) : '';
      return module === '' || isPackage({ module, path: [] }) ? [] : `node:${module}`;
    }),
    packages: numbers(roots.filter((root) => !isLocal(root))),
    locals: numbers([...variables, ...roots.filter(isLocal)]),
  };
}

/** The statement by which a thread says where a root is. TypeScript gives a CommonJS file a namespace of its own making. */
export function definitionOfRoot(
  id: number,
  name: string,
  imported: Import | undefined,
  layout: Layout,
): string {
  const isMadeUp =
    imported?.name === '*' && layout.isCommonJs(imported.file) && layout.semantics.esModuleInterop !== false;
  const value = isMadeUp ? `(${name}.__esModule ? ${name} : ${name}.default)` : name;
  return `$ss.roots.define(${id}, () => ${value}); `;
}

/** Makes the main program register the root. */
export function registerRoot(
  id: number,
  { analysis, names }: { analysis: Bundle['analysis']; names: Names },
  layout: Layout,
  insertions: Insertions,
): void {
  const root = names.roots.keys[id];
  if ('kind' in root) return insertions.wrap(root, `$ss.roots.imported(${id}, `, ')');
  if ('specifier' in root) {
    const [name, specifier] = [`$ss_root${id}`, JSON.stringify(root.specifier)];
    const statement = `import { ${root.name} as ${name} } from ${specifier}; `;
    // At the end, since the import that it repeats must still be evaluated in its own place.
    return insertions.wrapInside(root.file, definitionOfRoot(id, name, root, layout), `\n${statement}`);
  }
  const declaration = analysis.symbols.declarationOf(root)!;
  const name = names.declared(root);
  if (name === undefined || ts.isExportSpecifier(declaration)) return;
  const holder = ts.findAncestor(declaration, (node) => ts.isSourceFile(node) || ts.isModuleBlock(node));
  insertions.wrapInside(
    holder as ts.SourceFile | ts.ModuleBlock,
    definitionOfRoot(id, name, analysis.symbols.importOf(root), layout),
  );
}
