// The roots of a task's package state: the values through which its code reaches packages, on every thread.
import type { TaskInfo } from '../../../runtime/manifest.js';
import { isPackage, packageOf, type Symbols } from '../../analysis/symbols.js';
import { callOf, changeOf, isShortCircuit, outer } from '../../syntax.js';
import { ts } from '../../typescript.js';
import { ModulePart, type Reach, type StateRoot } from '../module/part.js';
import type { PlanningContext } from '../module/side.js';

/** The parts that the task's own code reaches, without those that only make its `@local` variables. */
function usedParts(body: ModulePart, reach: Reach, initialisers: readonly ModulePart[]): Set<ModulePart> {
  const used = new Set([body, ...[...reach.parts].filter(({ root }) => ts.isClassElement(root))]);
  for (const part of used) {
    for (const mention of part.mentions.keys())
      if (mention instanceof ModulePart && !initialisers.includes(mention)) used.add(mention);
  }
  return used;
}

/** The members through which the program may get at what the runtime's catalogue leaves uncompared. */
function keptResults(symbols: Symbols): string[] {
  const isTest = (access: ts.Node): boolean => {
    const call = callOf(access);
    let node = call && outer(call);
    while (node && isShortCircuit(node.parent)) node = outer(node.parent);
    if (node === undefined) return false;
    const { parent } = node;
    const isCondition = ts.isConditionalExpression(parent) && parent.condition === node;
    return isCondition || ts.isIfStatement(parent) || ts.isPrefixUnaryExpression(parent);
  };
  const isKept = (name: string, isHarmless: (access: ts.Node) => unknown): boolean =>
    symbols.bindingsNamed(name).length > 0 || !symbols.accessesNamed(name).every(isHarmless);
  const uses = {
    getLanguage: isKept('getLanguage', isTest) || isKept('requireLanguage', isTest),
    set: isKept('set', callOf),
    'now=': symbols.accessesNamed('now').some(changeOf),
  };
  return Object.entries(uses).flatMap(([name, isUsed]) => (isUsed ? name : []));
}

/** `tagged` are the variables and imports that `@local` names, and the shared instances. */
export function planState(
  { body, reach, initialisers }: { body: ModulePart; reach: Reach; initialisers: readonly ModulePart[] },
  tagged: readonly ts.Symbol[],
  { analysis: { symbols, instances }, numbers }: PlanningContext,
): Pick<TaskInfo, 'names' | 'packages' | 'locals'> {
  const moduleOf = (symbol: ts.Symbol): string | undefined => {
    const name = ts.getNameOfDeclaration(symbols.declarationOf(symbol));
    return name && symbols.foreign(name)?.module;
  };
  const isShared = (symbol: ts.Symbol): boolean => instances.shared.has(symbol);
  const imports = tagged.filter((symbol) => !reach.variables.has(symbol) && !isShared(symbol));
  const localModules = new Set(imports.map(moduleOf));
  const isLocal = (root: StateRoot): boolean => {
    if ('specifier' in root) return localModules.has(packageOf(root.specifier));
    const module = 'kind' in root ? symbols.foreign(root)?.module : moduleOf(root);
    return module !== undefined && localModules.has(module);
  };
  const roots = [
    ...new Set([...usedParts(body, reach, initialisers)].flatMap((part) => [...part.stateRoots])),
  ];
  const variables = tagged.filter((symbol) => reach.variables.has(symbol) && symbols.isShared(symbol));
  const idsOf = (list: readonly StateRoot[]): number[] | undefined =>
    list.length > 0 ? list.map(numbers.roots.of) : undefined;
  const traits = new Set([...reach.parts].flatMap((part) => [...part.traits]));
  if (roots.length + variables.length > 0)
    for (const name of keptResults(symbols)) traits.add(`name:kept:${name}`);
  return {
    names: [...traits].flatMap((trait) => {
      if (trait.startsWith('name:')) return trait.slice('name:'.length);
      const module = trait.startsWith('module:') ? trait.slice('module:'.length) : '';
      return module === '' || isPackage({ module, path: [] }) ? [] : `node:${module}`;
    }),
    packages: idsOf([...variables.filter(isShared), ...roots.filter((root) => !isLocal(root))]),
    locals: idsOf([...variables.filter((symbol) => !isShared(symbol)), ...roots.filter(isLocal)]),
  };
}
