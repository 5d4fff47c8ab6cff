// Predicts which `@local` variables a worker could not make as the program has. Each call is sent a copy of those.
import { contains, walk } from '../syntax.js';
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
  if ([declaration.initializer, ...setUp].some((node) => effects.of(node).random)) return true;
  // Workers repeat the statements that set up a top-level variable.
  if (symbols.isTopLevel(symbol)) return false;
  const holdsOther = effects.of(declaration.initializer).reads.some(({ root, key }) => {
    if (key !== undefined || typeof root === 'string') return false;
    const held = symbols.checker.getTypeOfSymbol(root);
    return !symbols.isTopLevel(root) && !constants.isCode(root) && !isPrimitive(held) && !mayBeView(held);
  });
  return holdsOther || setUp.length > 0;
}

function mentionsPackage(value: ts.Node, { symbols }: ScratchFacts): boolean {
  let found = false;
  walk(value, (node) => {
    const foreign = ts.isIdentifier(node) ? symbols.foreign(node) : undefined;
    found ||= foreign !== undefined && isPackage(foreign);
  });
  return found;
}
