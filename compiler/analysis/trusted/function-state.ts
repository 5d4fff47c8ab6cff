import { calledName, changeOf, inner, isAccess, isInvocation, isThis, walk } from '../../syntax.js';
import { ts } from '../../typescript.js';
import { CHANGES_ARGUMENT, dotted } from '../builtins.js';
import type { Symbols } from '../symbols.js';

const UNSURE =
  ts.TypeFlags.Any | ts.TypeFlags.Unknown | ts.TypeFlags.Instantiable | ts.TypeFlags.NonPrimitive;

/**
 * Finds where the program may give a property to a function under a name that is not the function's own, as in
 * `for (const step of steps) step.weight = 2`. A copy that is made from the function's text would lack it.
 */
export class FunctionState {
  readonly #symbols: Symbols;
  #changed: readonly ts.Type[] | undefined;

  constructor(symbols: Symbols) {
    this.#symbols = symbols;
  }

  mayChangeAny(): boolean {
    return this.#changedTypes().length > 0;
  }

  /** Whether a value that is changed is known to be a function, of a type that this one fits. */
  isSeenToChange(symbol: ts.Symbol): boolean {
    const { checker } = this.#symbols;
    return this.#changedTypes().some(
      (type) =>
        type.getCallSignatures().length > 0 &&
        checker.isTypeAssignableTo(checker.getTypeOfSymbol(symbol), type),
    );
  }

  /** The types of the changed values that may be functions. */
  #changedTypes(): readonly ts.Type[] {
    if (this.#changed) return this.#changed;
    const symbols = this.#symbols;
    const types = new Set<ts.Type>();
    for (const file of symbols.files) {
      walk(file, (node) => {
        const target = changedBy(node, symbols);
        if (target === undefined || isThis(inner(target)) || symbols.foreign(target)) return;
        const named = symbols.named(inner(target));
        if (named && symbols.functionOf(named)) return;
        for (const each of [target, inner(target)]) types.add(symbols.checker.getTypeAtLocation(each));
      });
    }
    const options = [...types].flatMap((type) => (type.isUnion() ? type.types : type));
    return (this.#changed = options.filter(
      (type) =>
        type.flags & UNSURE || type.getCallSignatures().length > 0 || type.symbol?.name === 'Function',
    ));
  }
}

/** The object whose properties `node` changes. */
function changedBy(node: ts.Node, symbols: Symbols): ts.Node | undefined {
  if (isAccess(node)) return changeOf(node) && node.expression;
  if (!isInvocation(node)) return undefined;
  const callee = inner(node.expression);
  if (isAccess(callee) && /^__define[GS]etter__$/.test(calledName(node) ?? '')) return callee.expression;
  const foreign = symbols.foreign(callee);
  return foreign && node.arguments?.[CHANGES_ARGUMENT.get(dotted(foreign)) ?? -1];
}
