import { ancestorsOf, contains, findOwn, isErased, isReference, walk, type Fn } from '../../syntax.js';
import { ts } from '../../typescript.js';
import { isPrimitive } from '../builtins.js';
import { isPackage, type Symbols } from '../symbols.js';

function mayBeSkipped(node: ts.Node): boolean {
  return ancestorsOf(node).some(
    (above) =>
      ts.isConditionalExpression(above) ||
      ts.isBinaryExpression(above) ||
      ts.isOptionalChain(above) ||
      ts.isCatchClause(above) ||
      ts.isIfStatement(above) ||
      ts.isSwitchStatement(above) ||
      ts.isLabeledStatement(above) ||
      ts.isIterationStatement(above, false),
  );
}

/** False only if all that `fn` names before its first `await` is its own variables, primitives and Node's built-ins. */
export function mayOpenWithPackage(fn: Fn, symbols: Symbols): boolean {
  const first = findOwn(fn.body, ts.isAwaitExpression).find((node) => !mayBeSkipped(node));
  const end = first?.end ?? fn.end;
  const isHarmless = (name: ts.Identifier): boolean => {
    const foreign = symbols.foreign(name);
    if (foreign) return !isPackage(foreign);
    const symbol = symbols.named(name);
    const declaration = symbol && symbols.declarationOf(symbol);
    if (declaration && contains(fn.body, declaration)) return declaration.end <= end;
    return (declaration && contains(fn, declaration)) || isPrimitive(symbols.checker.getTypeAtLocation(name));
  };
  // In `parse(await read())`, the call comes after the `await`.
  const calledLater = (first ? ancestorsOf(first) : []).flatMap((node) =>
    ts.isCallExpression(node) && symbols.foreign(node.expression) && !contains(node.expression, first!)
      ? [node.expression as ts.Node]
      : [],
  );
  let may = false;
  walk(fn.body, (node) => {
    if (node.pos >= end || isErased(node) || calledLater.includes(node)) return false;
    may ||= isReference(node) && !isHarmless(node);
    return !may;
  });
  return may;
}
