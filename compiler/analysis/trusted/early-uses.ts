import { memoised } from '../../collections.js';
import { isAsync, scopeOf } from '../../syntax.js';
import { ts } from '../../typescript.js';
import type { Drivers } from '../drivers.js';
import type { EffectAnalysis } from '../effects.js';
import type { Symbols } from '../symbols.js';

/**
 * Tells whether a task may read a constant before its declaration has run. That is an error in the program,
 * which a worker that makes the constant from its text would not meet.
 */
export function earlyUses(
  symbols: Symbols,
  drivers: Drivers,
  effects: EffectAnalysis,
): (symbol: ts.Symbol) => boolean {
  const readsOf = memoised((node: ts.Node) => new Set(effects.of(node).reads.map(({ root }) => root)));
  return (symbol) => {
    const declaration = symbols.declarationOf(symbol)!;
    const scope = scopeOf(declaration);
    if (ts.isFunctionDeclaration(declaration) || scope === undefined) return false;
    // By its first `await`, an async function has mostly let the rest of the module run.
    const isCode = ts.isClassLike(declaration) || symbols.functionOf(symbol) !== undefined;
    return drivers
      .sitesIn(scope)
      .some(
        ({ call, target }) =>
          call.end <= declaration.pos && !(isCode && isAsync(target)) && readsOf(call).has(symbol),
      );
  };
}
