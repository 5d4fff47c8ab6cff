import { isAccess, changeOf, inner, isInvocation, isThis, calledName, walk } from '../../syntax.js';
import { ts } from '../../typescript.js';
import { CHANGES_ARGUMENT, dotted } from '../builtins.js';
import type { Symbols } from '../symbols.js';

const UNSURE =
  ts.TypeFlags.Any | ts.TypeFlags.Unknown | ts.TypeFlags.Instantiable | ts.TypeFlags.NonPrimitive;

/**
 * Whether the program may give a property to a function under a name that is not the function's own, as in
 * `for (const step of steps) step.weight = 2`. A copy that is made from the function's text would lack it.
 */
export function mayChangeAnyFunction(symbols: Symbols): boolean {
  const { checker } = symbols;
  const fits = (type: ts.Type): boolean =>
    type.isUnionOrIntersection()
      ? type.types.some(fits)
      : (type.flags & UNSURE) !== 0 ||
        type.getCallSignatures().length > 0 ||
        type.symbol?.name === 'Function';
  const mayBeFunction = (target: ts.Node): boolean => {
    const named = symbols.named(inner(target));
    if (isThis(inner(target)) || symbols.foreign(target) || (named && symbols.functionOf(named)))
      return false;
    return [target, inner(target)].some((node) => fits(checker.getTypeAtLocation(node)));
  };
  let may = false;
  for (const file of symbols.files) {
    walk(file, (node) => {
      const target = changedBy(node, symbols);
      may ||= target !== undefined && mayBeFunction(target);
      return !may;
    });
  }
  return may;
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
