import type { Analysis } from '../analysis/analysis.js';
import { memoised } from '../collections.js';
import { ts } from '../typescript.js';
import type { Numbers } from './numbers.js';

/** What it takes to write the name of a variable, function or class. */
export type NameBinding = { readonly declared: string | undefined; readonly isMemo?: boolean } & (
  | { readonly scope: 'local' }
  | { readonly scope: 'module'; readonly isAlwaysSoCalled: boolean }
  | { readonly scope: 'static'; readonly id: number }
);

export type NameBindings = (symbol: ts.Symbol) => NameBinding;

export function planBindings({ symbols, memos }: Analysis, { variables }: Numbers): NameBindings {
  const ids = new Map(variables.keys.map((symbol, id) => [symbol, id]));
  return memoised((symbol): NameBinding => {
    const declared = symbols.nameOf(symbol);
    if (symbols.isStaticField(symbol)) return { declared, scope: 'static', id: ids.get(symbol)! };
    const isMemo = memos.ownerOf(symbol) !== undefined;
    if (!symbols.isTopLevel(symbol)) return { declared, isMemo, scope: 'local' };
    const isAlwaysSoCalled = symbols
      .referencesTo(symbol)
      .every((use) => ts.isIdentifier(use) && use.text === declared);
    return { declared, isMemo, scope: 'module', isAlwaysSoCalled };
  });
}
