import { ts } from 'ts-morph';
import type { Portable } from '../analysis/function-values.js';
import type { Symbols } from '../analysis/symbols.js';
import { isStatic, memoised, nameOfMember } from '../analysis/syntax.js';
import type { StateRoot } from './packages.js';
import { strictName } from './sloppy.js';

function numbering<Key>(): { readonly keys: Key[]; readonly of: (key: Key) => number } {
  const keys: Key[] = [];
  return { keys, of: memoised((key: Key) => keys.push(key) - 1) };
}

/** Names and numbers on which the edited program, the scout and the workers agree. */
export class Names {
  readonly variables = numbering<ts.Symbol>();
  readonly classes = numbering<ts.ClassLikeDeclaration>();
  readonly roots = numbering<StateRoot>();
  readonly files = numbering<ts.SourceFile>();
  /** Those that travel as values, by their nodes. */
  readonly functions = new Map<ts.Node, Portable>();
  readonly #tries = numbering<ts.Node>();
  readonly #symbols: Symbols;
  readonly #taken = new Set<string>();

  constructor(symbols: Symbols) {
    this.#symbols = symbols;
  }

  /** The name in the user's source, if it has one. */
  declared(symbol: ts.Symbol): string | undefined {
    return nameOfMember(this.#symbols.declarationOf(symbol) as { name?: ts.Node });
  }

  isStaticField(symbol: ts.Symbol): boolean {
    const declaration = this.#symbols.declarationOf(symbol)!;
    return ts.isPropertyDeclaration(declaration) && isStatic(declaration);
  }

  /** Whether the main program reaches it through a registered accessor, and not by its name. */
  isShared(symbol: ts.Symbol): boolean {
    return this.isStaticField(symbol) || this.#symbols.isTopLevel(symbol);
  }

  /**
   * How the task module names it. All modules share one scope there. A name is kept where it safely can be,
   * because the engine's error messages quote it.
   */
  readonly of = memoised((symbol: ts.Symbol): string => {
    if (this.isStaticField(symbol)) return `$ss_static${this.variables.of(symbol)}.value`;
    const declared = this.declared(symbol);
    const name = declared && strictName(declared);
    if (!this.#symbols.isTopLevel(symbol)) return name!;
    const isAlwaysSoCalled = this.#symbols
      .referencesTo(symbol)
      .every((use) => ts.isIdentifier(use) && use.text === name);
    const isFree = name !== undefined && isAlwaysSoCalled && !this.#taken.has(name) && !(name in globalThis);
    const chosen = isFree ? name : `${name ?? 'default'}$${this.#taken.size}`;
    this.#taken.add(chosen);
    return chosen;
  });

  /** Two that share a bit cost a prediction at worst. */
  bitOf(statement: ts.TryStatement): number {
    return 1 << (this.#tries.of(statement) % 30);
  }
}
