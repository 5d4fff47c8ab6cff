// Predicts which `@local` variables a worker could not make as the program has. Each call is sent a copy of those.
import { contains, scopeOf, walk } from '../syntax.js';
import { ts } from '../typescript.js';
import type { Analysis } from './analysis.js';
import { isPrimitive, mayBeView } from './builtins.js';
import { isPackage } from './symbols.js';

type ScratchFacts = Pick<Analysis, 'symbols' | 'effects' | 'drivers' | 'constants'>;

/** Whether it holds the program's own data, which is random, or is put together from a function's other objects. */
export function isScratch(symbol: ts.Symbol, facts: ScratchFacts): boolean {
  const { symbols, effects, drivers, constants } = facts;
  const declaration = symbols.declarationOf(symbol)!;
  if (!ts.isVariableDeclaration(declaration) || !declaration.initializer) return false;
  const type = symbols.checker.getTypeOfSymbol(symbol);
  const isData = !isPrimitive(type) && !mayBeView(type) && type.getCallSignatures().length === 0;
  if (!isData || mentionsPackage(declaration.initializer, facts)) return false;

  const { statements = [] } = declaration.parent.parent.parent as Partial<ts.Block>;
  const setUp = statements.filter(
    (statement) =>
      statement.pos >= declaration.end &&
      !drivers.bears(statement) &&
      symbols.referencesTo(symbol).some((use) => contains(statement, use)) &&
      effects.of(statement).writes.some(({ root, weak }) => root === symbol && !weak),
  );
  const making = [declaration.initializer, ...setUp];
  if (sharesObjects(symbol, making, facts)) return false;
  if (making.some((node) => effects.of(node).random)) return true;
  // Workers repeat the statements that set up a top-level variable.
  if (symbols.isTopLevel(symbol)) return false;
  const holdsOther = effects.of(declaration.initializer).reads.some(({ root, key }) => {
    if (key !== undefined || typeof root === 'string') return false;
    const held = symbols.checker.getTypeOfSymbol(root);
    return !symbols.isTopLevel(root) && !constants.isCode(root) && !isPrimitive(held) && !mayBeView(held);
  });
  return holdsOther || setUp.length > 0;
}

/** Whether it is made from objects that the program goes on to use under other names, where a dropped change would show. */
function sharesObjects(symbol: ts.Symbol, making: readonly ts.Node[], facts: ScratchFacts): boolean {
  const { symbols, effects, constants } = facts;
  const { checker } = symbols;
  const [scope, { end }] = [scopeOf(making[0]), making.at(-1)!];
  const nodes = new Set(making);
  for (const node of nodes)
    for (const { root, key } of effects.of(node).reads) {
      if (typeof root === 'string' || root === symbol || constants.isCode(root)) continue;
      const type = checker.getTypeOfSymbol(root);
      const property = key === undefined ? undefined : type.getProperty(key);
      if (isPrimitive(property ? checker.getTypeOfSymbol(property) : type)) continue;
      const held = symbols.declarationOf(root);
      if (!held || !ts.isVariableDeclaration(held) || scopeOf(held) !== scope) return true;
      if (symbols.referencesTo(root).some((use) => use.end > end || scopeOf(use) !== scope)) return true;
      if (held.initializer) nodes.add(held.initializer);
    }
  return false;
}

function mentionsPackage(value: ts.Node, { symbols }: ScratchFacts): boolean {
  let found = false;
  walk(value, (node) => {
    const foreign = ts.isIdentifier(node) ? symbols.foreign(node) : undefined;
    found ||= foreign !== undefined && isPackage(foreign);
  });
  return found;
}
