import { ts } from '../../typescript.js';
import type { SourceCopy } from '../code.js';
import type { ModulePart, Reach } from '../module/part.js';
import type { SidePlanner } from '../module/side.js';
import type { LocalPlan } from './types.js';

/** The initialisers of `@local` variables, which each worker runs for itself. */
export class LocalVariables {
  readonly #side: SidePlanner;
  readonly #initialisers = new Map<ts.Symbol, ModulePart<SourceCopy | undefined>>();

  constructor(side: SidePlanner) {
    this.#side = side;
  }

  /** The reach of a task's body, with the initialisers of the variables in it that pass `isLocal`. */
  reachWith(body: ModulePart, isLocal: (symbol: ts.Symbol) => boolean): Reach {
    for (;;) {
      const reach = this.#side.reach(body);
      const missing = [...reach.variables]
        .filter(isLocal)
        .map((symbol) => this.#initialiserOf(symbol))
        .filter((part) => !reach.parts.has(part));
      if (missing.length === 0) return reach;
      for (const part of missing) body.mention(part);
    }
  }

  /** Those that have been reached. */
  initialisersOf(symbols: readonly ts.Symbol[]): ModulePart[] {
    return symbols.flatMap((symbol) => this.#initialisers.get(symbol) ?? []);
  }

  planOf(symbol: ts.Symbol, isKept: boolean): LocalPlan {
    const id = isKept ? this.#side.numbers.variables.of(symbol) : undefined;
    return { kind: 'local', symbol, value: this.#initialiserOf(symbol).content, id };
  }

  #initialiserOf(symbol: ts.Symbol): ModulePart<SourceCopy | undefined> {
    if (!this.#initialisers.has(symbol)) {
      const declaration = this.#side.analysis.symbols.declarationOf(symbol)!;
      const value = ts.isExportAssignment(declaration)
        ? declaration.expression
        : (declaration as ts.VariableDeclaration).initializer;
      const part = this.#side.later(value ?? declaration, (copier) => value && copier.copy(value));
      this.#initialisers.set(symbol, part);
    }
    return this.#initialisers.get(symbol)!;
  }
}
